// Channels of each shape of pairs, for channel_test.cpp. A kernel's name gives its writers and readers.
#include <fiber.cuh>

/// Each reader hashes all that the writers send.
template <unsigned kWriters, unsigned kReaders, unsigned kSlots>
__device__ void all_to_all(unsigned* out, unsigned rounds) {
  fiber::channel<unsigned, kSlots, fiber::readers<kReaders>, fiber::writers<kWriters>> numbers;
  fiber::setfibernum<32 * (kWriters + kReaders)>();
  fiber::role<kReaders, kWriters>([&](unsigned index) {
    auto end = numbers.writer(index);
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) end.send(1000 * round + 32 * index + fiber::lane());
  });
  fiber::role<0, kReaders>([&](unsigned index) {
    auto end = numbers.reader(index);
    unsigned hash = index;
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
      end.consume([&](auto slot) {
        for (unsigned writer = 0; writer < kWriters; ++writer) hash = 3 * hash + slot[writer];
      });
    }
    out[fiber::id()] = hash;
  });
}

extern "C" __global__ void from_1_to_1(unsigned* out, unsigned rounds) { all_to_all<1, 1, 1>(out, rounds); }
extern "C" __global__ void from_4_to_8(unsigned* out, unsigned rounds) { all_to_all<4, 8, 3>(out, rounds); }
extern "C" __global__ void from_5_to_7(unsigned* out, unsigned rounds) { all_to_all<5, 7, 2>(out, rounds); }
extern "C" __global__ void from_1_to_40(unsigned* out, unsigned rounds) { all_to_all<1, 40, 5>(out, rounds); }
extern "C" __global__ void from_34_to_1(unsigned* out, unsigned rounds) { all_to_all<34, 1, 2>(out, rounds); }
extern "C" __global__ void from_16_to_16(unsigned* out, unsigned rounds) {
  all_to_all<16, 16, 2>(out, rounds);
}
