// The walkers of a list of signals (signals.hpp), which name the ports, and write or read their words.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "tb/cosim/ports.hpp"

namespace fiber::cosim {

/// A member of a contract's record that is a port, or an element of one.
template <class Record, class Value>
struct Field {
  std::string_view name;
  unsigned width;
  Value Record::*member;
};
template <class Record, class Value>
Field(const char*, unsigned, Value Record::*) -> Field<Record, Value>;

/// A contract's record, which some walkers change and others only look at.
template <class Walked, class Record>
concept MaybeConst = std::same_as<std::remove_const_t<Walked>, Record>;

template <class Record>
concept HasValid = requires(Record record) { record.valid; };

/// The terms in which signals.hpp lists ports. A Walker has `begin_port`, and `element`, which is told
/// whether the value matters.
template <class Walker>
class SignalWalker {
 public:
  void one(std::string_view name, unsigned width, auto& value) {
    walker().begin_port(name, "", width, 1);
    walker().element(value, width, true);
  }

  void data(std::string_view name, auto& values) {
    walker().begin_port(name, "", kDataBits, values.size());
    for (auto& value : values) walker().element(value, kDataBits, true);
  }

  /// The ports PREFIX_valid, if the records have a `valid`, and PREFIX_FIELD for each field.
  template <class Records, class Record, class... Values>
  void records(std::string_view prefix, Records& all, Field<Record, Values>... fields) {
    if constexpr (HasValid<Record>) {
      walker().begin_port(prefix, "valid", 1, all.size());
      for (auto& record : all) walker().element(record.valid, 1, true);
    }
    (walk_field(prefix, all, fields), ...);
  }

  template <class Record>
  void record(std::string_view prefix, Record& only, auto... fields) {
    std::span<Record, 1> all(&only, 1);
    records(prefix, all, fields...);
  }

 private:
  Walker& walker() { return static_cast<Walker&>(*this); }

  template <class Records, class Record, class Value>
  void walk_field(std::string_view prefix, Records& all, Field<Record, Value> field) {
    walker().begin_port(prefix, field.name, field.width, all.size());
    for (auto& record : all) {
      bool cared = true;
      if constexpr (HasValid<Record>) cared = record.valid;
      walker().element(record.*field.member, field.width, cared);
    }
  }
};

/// Lists the ports.
class SignalNamer : public SignalWalker<SignalNamer> {
 public:
  explicit SignalNamer(std::vector<Port>& ports) : ports_(ports) {}

  void begin_port(std::string_view prefix, std::string_view field, unsigned width, std::size_t elements);
  void element(const auto& /*value*/, unsigned /*width*/, bool /*cared*/) {}

 private:
  std::vector<Port>& ports_;
};

/// Writes the values as words. Null data is left out.
class SignalWriter : public SignalWalker<SignalWriter> {
 public:
  SignalWriter(std::uint32_t* words, DontCares dont_cares)
      : next_(words), writes_all_(dont_cares == DontCares::kWrite) {}

  void begin_port(const auto&... /*port*/) {}

  template <class Scalar>
  void element(Scalar scalar, unsigned width, bool cared) {
    const auto value = static_cast<std::uint64_t>(scalar);
    const bool two_words = sizeof(Scalar) > sizeof(*next_) && width > kWordBits;
    if (cared || writes_all_) {
      next_[0] = static_cast<std::uint32_t>(value);
      if (two_words) next_[1] = static_cast<std::uint32_t>(value >> kWordBits);
    }
    next_ += two_words ? 2 : 1;
  }

  void element(const Lanes* lanes, unsigned /*width*/, bool cared) {
    if (lanes != nullptr && (cared || writes_all_)) std::memcpy(next_, lanes->data(), sizeof(Lanes));
    next_ += kLanes;
  }

 private:
  std::uint32_t* next_;
  bool writes_all_;
};

/// Reads the one or two words of a value, and moves past them.
inline std::uint64_t read_value(const std::uint32_t*& next, unsigned width) {
  const std::uint64_t low = *next++;
  return width > kWordBits ? low | std::uint64_t{*next++} << kWordBits : low;
}

/// Compares the values that matter with words.
class SignalComparer : public SignalWalker<SignalComparer> {
 public:
  explicit SignalComparer(const std::uint32_t* words) : next_(words) {}

  void begin_port(const auto&... /*port*/) {}

  template <class Scalar>
  void element(Scalar scalar, unsigned width, bool cared) {
    const std::uint64_t value = read_value(next_, width);
    differing_ |= cared ? value ^ static_cast<std::uint64_t>(scalar) : 0;
  }

  void element(const Lanes* lanes, unsigned /*width*/, bool cared) {
    if (cared && lanes != nullptr && !std::equal(lanes->begin(), lanes->end(), next_)) differing_ = 1;
    next_ += kLanes;
  }

  [[nodiscard]] bool all_equal() const { return differing_ == 0; }

 private:
  const std::uint32_t* next_;
  std::uint64_t differing_ = 0;
};

/// Copies of registers, which last until it starts over.
class DataStore {
 public:
  const Lanes* keep(const std::uint32_t* words) {
    if (used_ == copies_.size()) copies_.push_back(std::make_unique<Lanes>());
    Lanes& copy = *copies_[used_++];
    std::memcpy(copy.data(), words, sizeof(Lanes));
    return &copy;
  }

  [[nodiscard]] std::size_t size() const { return used_; }
  void start_over() { used_ = 0; }

 private:
  std::vector<std::unique_ptr<Lanes>> copies_;
  std::size_t used_ = 0;
};

/// Points a record's data at copies in `store`, so that the record outlasts its cycle.
class DataKeeper : public SignalWalker<DataKeeper> {
 public:
  DataKeeper(DataStore& store, DontCares dont_cares)
      : store_(store), keeps_all_(dont_cares == DontCares::kWrite) {}

  void begin_port(const auto&... /*port*/) {}

  template <class Scalar>
    requires(!std::is_pointer_v<Scalar>)
  void element(Scalar& /*scalar*/, unsigned /*width*/, bool /*cared*/) {}

  void element(const Lanes*& lanes, unsigned /*width*/, bool cared) {
    lanes = lanes != nullptr && (cared || keeps_all_) ? store_.keep(lanes->data()) : nullptr;
  }

 private:
  DataStore& store_;
  bool keeps_all_;
};

/// Sets the values from words, and don't-cares to 0. Null data stays null, and other data goes into `store`.
class SignalReader : public SignalWalker<SignalReader> {
 public:
  SignalReader(const std::uint32_t* words, DataStore& store) : next_(words), store_(store) {}

  void begin_port(const auto&... /*port*/) {}

  template <class Scalar>
  void element(Scalar& scalar, unsigned width, bool cared) {
    const std::uint64_t value = read_value(next_, width);
    scalar = static_cast<Scalar>(cared ? value : 0);
  }

  void element(const Lanes*& lanes, unsigned /*width*/, bool cared) {
    lanes = cared && lanes != nullptr ? store_.keep(next_) : nullptr;
    next_ += kLanes;
  }

 private:
  const std::uint32_t* next_;
  DataStore& store_;
};

}  // namespace fiber::cosim
