#pragma once

#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

namespace fiber::hw {

/// A FIFO that reuses its storage, so that the steady state allocates nothing; std::deque does not.
template <class T>
class Ring {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Counted from the front.
  T& operator[](std::size_t i) { return slots_[(head_ + i) & mask_]; }
  const T& operator[](std::size_t i) const { return slots_[(head_ + i) & mask_]; }
  T& front() { return (*this)[0]; }
  [[nodiscard]] const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size_ - 1]; }

  /// Returns the new last element, which still holds whatever last used its slot.
  T& extend() {
    if (slots_.empty() || size_ > mask_) grow();
    ++size_;
    return back();
  }
  void push(const T& value) { extend() = value; }
  void pop() {
    ++head_;
    --size_;
  }
  void clear() { size_ = 0; }

 private:
  void grow() {
    std::vector<T> larger(std::bit_ceil(size_ + 1));
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move((*this)[i]);
    slots_ = std::move(larger);
    mask_ = slots_.size() - 1;
    head_ = 0;
  }

  std::vector<T> slots_;
  std::size_t mask_ = 0;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
};

}  // namespace fiber::hw
