// A ring of slots from writing wefts to reading wefts, made of a pool and tokens.
//
//   fiber::channel<float4, 2> values;
//   ...
//   auto out = values.writer();          auto in = values.reader();
//   for (...) out.send(value);           for (...) value = in.receive();
#pragma once

#include <type_traits>

#include "pool.cuh"

namespace fiber {

/// Options of a channel, in either order. Without one, that side is a single weft, which needs no index.
template <unsigned kCount>
struct writers {};
template <unsigned kCount>
struct readers {};

namespace detail {

template <template <unsigned> class Option, class Given>
inline constexpr unsigned kCountIn = 0;
template <template <unsigned> class Option, unsigned kCount>
inline constexpr unsigned kCountIn<Option, Option<kCount>> = kCount;

/// One side's view of a slot's tokens, which are one for each pair of a writer and a reader. The pairs are
/// cut into rows of at most 32, kPerRow wefts of each side, since one wait or set reaches no more.
template <unsigned kWeftCount, unsigned kWeftsPerRow, unsigned kBitStride>
struct Side {
  static constexpr unsigned kWefts = kWeftCount, kPerRow = kWeftsPerRow, kStride = kBitStride;
  static constexpr unsigned kRows = (kWefts + kPerRow - 1) / kPerRow;

  __device__ __forceinline__ static unsigned row_of(unsigned index) {
    return kRows == 1 ? 0 : index / kPerRow;
  }
  __device__ __forceinline__ static unsigned bit_of(unsigned index) {
    return kStride * (kRows == 1 ? index : index % kPerRow);
  }
  /// A bit for each of this side's wefts in that row.
  __host__ __device__ static constexpr unsigned bits_in(unsigned row) {
    unsigned bits = 0;
    for (unsigned i = 0; i < kPerRow && row * kPerRow + i < kWefts; ++i) bits |= 1U << (kStride * i);
    return bits;
  }
};

/// The cut with the fewest waits for a writer and a reader together; of those, the fewest for a reader.
__host__ __device__ constexpr unsigned writers_per_row(unsigned writers, unsigned readers) {
  const auto waits = [=](unsigned per_row) {
    return (writers - 1) / per_row + (readers - 1) / (32 / per_row);
  };
  unsigned best = 1;
  for (unsigned per_row = 2; per_row <= writers && per_row <= 32; ++per_row) {
    if (waits(per_row) <= waits(best)) best = per_row;
  }
  return best;
}

template <class PayloadType, unsigned kSlotCount, class... Options>
struct ChannelShape {
  using Payload = PayloadType;
  static constexpr unsigned kSlots = kSlotCount;
  static constexpr unsigned kNamedWriters = (0 + ... + kCountIn<writers, Options>);
  static constexpr unsigned kNamedReaders = (0 + ... + kCountIn<readers, Options>);
  static_assert(kSlots > 0, "a channel needs a slot");
  static_assert(sizeof...(Options) == (kNamedWriters != 0) + (kNamedReaders != 0),
                "a channel's options are writers<N> and readers<N>, each at most once, with N above 0");

  static constexpr unsigned kWriters = kNamedWriters != 0 ? kNamedWriters : 1;
  static constexpr unsigned kReaders = kNamedReaders != 0 ? kNamedReaders : 1;
  static constexpr unsigned kRowWriters = writers_per_row(kWriters, kReaders);
  static constexpr unsigned kRowReaders = kReaders < 32 / kRowWriters ? kReaders : 32 / kRowWriters;
  using Writers = Side<kWriters, kRowWriters, kRowReaders>;
  using Readers = Side<kReaders, kRowReaders, 1>;
  /// One pair can use the bits of a slot's first element. That needs no change of view between them and the
  /// data.
  static constexpr bool kUsesOwnBits = kWriters * kReaders == 1 && !std::is_void_v<Payload>;
  using Token = std::conditional_t<kUsesOwnBits, void, token>;
};

/// Stands for a pool that a channel does without.
struct NoPool {
  __device__ __forceinline__ NoPool operator[](unsigned) const { return {}; }
};

/// A pool with the extents kOuter, and then those of the array Payload.
template <class Payload, unsigned... kOuter>
__device__ __forceinline__ auto make_pool() {
  if constexpr (std::is_void_v<Payload>) {
    return NoPool{};
  } else if constexpr (std::is_array_v<Payload>) {
    return make_pool<std::remove_extent_t<Payload>, kOuter..., std::extent_v<Payload>>();
  } else {
    return part<Payload, 0, kOuter...>(pool<Payload, kOuter...>());
  }
}

template <class Element, unsigned kDepth, unsigned... kExtents>
__device__ __forceinline__ part<const Element, kDepth, kExtents...> read_only(
    part<Element, kDepth, kExtents...> tensor) {
  return {tensor.place};
}

template <class Element, unsigned kDepth, unsigned... kExtents>
__device__ __forceinline__ auto first_element(part<Element, kDepth, kExtents...> tensor) {
  if constexpr (sizeof...(kExtents) == 0) {
    return tensor;
  } else {
    return first_element(tensor[0]);
  }
}

/// What the two ends have in common: a writer takes empty slots and sets them full, and a reader the reverse.
template <class Shape, class Data, class Tokens, bool kWrites>
class End {
 public:
  __device__ __forceinline__ End(Data data, Tokens tokens, unsigned index)
      : data_(data), tokens_(tokens), index_(index) {}
  /// A copy would go round the ring by itself.
  End(const End&) = delete;

  /// The number of the slot that the next acquire() takes.
  [[nodiscard]] __device__ __forceinline__ unsigned next_slot() const {
    return held_ == 0 ? oldest_ : wrapped(oldest_ + held_);
  }

 protected:
  __device__ __forceinline__ unsigned take() {
    const unsigned slot = next_slot();
    for_my_bits(slot, [](auto... bits) { kWrites ? take_empty(bits...) : take_full(bits...); });
    ++held_;
    return slot;
  }

  template <class... Order>
  __device__ __forceinline__ void hand_over(Order... order) {
    for_my_bits(oldest_,
                [=](auto... bits) { kWrites ? set_full(bits..., order...) : set_empty(bits..., order...); });
    oldest_ = wrapped(oldest_ + 1);
    --held_;
  }

  const Data data_;
  const Tokens tokens_;
  const unsigned index_;

 private:
  using Mine = std::conditional_t<kWrites, typename Shape::Writers, typename Shape::Readers>;
  using Theirs = std::conditional_t<kWrites, typename Shape::Readers, typename Shape::Writers>;

  __device__ __forceinline__ static unsigned wrapped(unsigned slot) {
    constexpr unsigned kSlots = Shape::kSlots;
    return (kSlots & (kSlots - 1)) == 0 ? slot % kSlots : slot < kSlots ? slot : slot - kSlots;
  }

  template <unsigned kRow = 0, class Act>
  __device__ __forceinline__ void for_my_bits(unsigned slot, Act act) const {
    if constexpr (Shape::kUsesOwnBits) {
      act(first_element(data_[slot]));
    } else if constexpr (kRow != Theirs::kRows) {
      const unsigned mine = Mine::row_of(index_);
      constexpr unsigned kTheirBits = Theirs::bits_in(kRow);
      act(tokens_[slot][kWrites ? mine : kRow][kWrites ? kRow : mine], kTheirBits << Mine::bit_of(index_));
      for_my_bits<kRow + 1>(slot, act);
    }
  }

  unsigned oldest_ = 0;
  unsigned held_ = 0;  ///< nvcc finds it constant in most loops, which leaves one counter
};

// The methods of an end refuse a temporary: `c.writer().send(x)` in a loop would use slot 0 each time.

template <class Shape, class Data, class Tokens>
class WritingEnd : public End<Shape, Data, Tokens, true> {
 public:
  using End<Shape, Data, Tokens, true>::End;

  /// Waits until every reader has released this writer's share of the next slot, and returns the share. With
  /// no payload it returns the slot's number.
  __device__ __forceinline__ auto acquire() & {
    const unsigned slot = this->take();
    if constexpr (std::is_void_v<typename Shape::Payload>) {
      return slot;
    } else if constexpr (Shape::kNamedWriters == 0) {
      return this->data_[slot];
    } else {
      return this->data_[slot][this->index_];
    }
  }
  /// Gives the readers the oldest share that this writer holds. An argument goes on to set_full.
  template <class... Order>
  __device__ __forceinline__ void publish(Order... order) & {
    this->hand_over(order...);
  }
  /// Calls `fill(acquire())`, and publishes.
  template <class Fill>
  __device__ __forceinline__ void produce(Fill fill) & {
    fill(acquire());
    publish();
  }
  template <class Payload = typename Shape::Payload>
  __device__ __forceinline__ void send(std::remove_cv_t<Payload> value) & {
    static_assert(!std::is_array_v<Payload>, "a tile is filled in place: use produce() or acquire()");
    acquire() = value;
    publish();
  }
};

template <class Shape, class Data, class Tokens>
class ReadingEnd : public End<Shape, Data, Tokens, false> {
 public:
  using End<Shape, Data, Tokens, false>::End;

  /// Waits until every writer has published the next slot, and returns all of it. With writers<N>, its first
  /// subscript is the writer. With no payload it returns the slot's number.
  __device__ __forceinline__ auto acquire() & {
    const unsigned slot = this->take();
    if constexpr (std::is_void_v<typename Shape::Payload>) {
      return slot;
    } else {
      return read_only(this->data_[slot]);
    }
  }
  /// Gives the writers the oldest slot that this reader holds. An argument goes on to set_empty.
  template <class... Order>
  __device__ __forceinline__ void release(Order... order) & {
    this->hand_over(order...);
  }
  /// Calls `use(acquire())`, and releases.
  template <class Use>
  __device__ __forceinline__ void consume(Use use) & {
    use(acquire());
    release();
  }
  [[nodiscard]] __device__ __forceinline__ auto receive() & {
    using Payload = typename Shape::Payload;
    static_assert(!std::is_array_v<Payload> && !std::is_void_v<Payload> && Shape::kNamedWriters == 0,
                  "receive() is for a slot of one element: use consume() or acquire()");
    const Payload value = acquire();
    release();
    return value;
  }
};

/// A reference to one ring. A weft makes its end once: each end starts at slot 0.
template <class Shape, class Data, class Tokens>
struct Ring {
  [[nodiscard]] __device__ __forceinline__ WritingEnd<Shape, Data, Tokens> writer() const {
    static_assert(Shape::kWriters == 1, "say which of the channel's writers this is: writer(index)");
    return {data, tokens, 0};
  }
  [[nodiscard]] __device__ __forceinline__ WritingEnd<Shape, Data, Tokens> writer(unsigned index) const {
    static_assert(Shape::kNamedWriters != 0, "a channel without writers<N> has one writer, with no index");
    return {data, tokens, index};
  }
  [[nodiscard]] __device__ __forceinline__ ReadingEnd<Shape, Data, Tokens> reader() const {
    static_assert(Shape::kReaders == 1, "say which of the channel's readers this is: reader(index)");
    return {data, tokens, 0};
  }
  [[nodiscard]] __device__ __forceinline__ ReadingEnd<Shape, Data, Tokens> reader(unsigned index) const {
    static_assert(Shape::kNamedReaders != 0, "a channel without readers<N> has one reader, with no index");
    return {data, tokens, index};
  }

  const Data data;
  const Tokens tokens;
};

template <class Shape, class Data, class Tokens>
__device__ __forceinline__ Ring<Shape, Data, Tokens> ring_of(Data data, Tokens tokens) {
  return {data, tokens};
}

/// Declares the tensors of a channel, with kOuter as their first extents.
template <class Shape, unsigned... kOuter>
__device__ __forceinline__ auto declare_rings() {
  using Payload = typename Shape::Payload;
  const auto tokens = make_pool<typename Shape::Token, kOuter..., Shape::kSlots, Shape::Writers::kRows,
                                Shape::Readers::kRows, Shape::kRowWriters * Shape::kRowReaders>();
  if constexpr (Shape::kNamedWriters == 0) {
    return ring_of<Shape>(make_pool<Payload, kOuter..., Shape::kSlots>(), tokens);
  } else {
    return ring_of<Shape>(make_pool<Payload, kOuter..., Shape::kSlots, Shape::kWriters>(), tokens);
  }
}

template <class Shape, unsigned... kOuter>
using Rings = decltype(declare_rings<Shape, kOuter...>());

}  // namespace detail

/// A ring of kSlots slots, declared like a pool. Each writer fills a Payload in every slot, and each reader
/// sees all of every slot. Payload is an element of a pool, an array of them such as `uint2[8][4]`, or void.
template <class Payload, unsigned kSlots, class... Options>
struct channel : detail::Rings<detail::ChannelShape<Payload, kSlots, Options...>> {
  using Shape = detail::ChannelShape<Payload, kSlots, Options...>;

  __device__ __forceinline__ channel() : detail::Rings<Shape>(detail::declare_rings<Shape>()) {}
};

/// kCount separate channels. Unlike a C++ array of them, it takes a subscript that is known only at run time.
template <unsigned kCount, class Payload, unsigned kSlots, class... Options>
class channel_array {
 public:
  __device__ __forceinline__ auto operator[](unsigned subscript) const {
    return detail::ring_of<Shape>(all_.data[subscript], all_.tokens[subscript]);
  }

 private:
  using Shape = detail::ChannelShape<Payload, kSlots, Options...>;

  const detail::Rings<Shape, kCount> all_ = detail::declare_rings<Shape, kCount>();
};

}  // namespace fiber
