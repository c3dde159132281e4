// Small FIBER kernels for cuda_test.cpp, which has what each must compute. All take 8192 inputs and outputs.
#include <fiber.cuh>

// Three roles in three subpartitions, joined by rings whose slots and trip count are known only at run time.
extern "C" __global__ void pipeline(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::pool<uint4, 3> loaded;
  fiber::pool<uint4, 2> mixed;
  fiber::setfibernum<96>();
  fiber::role<0, 1>([&](unsigned) {
    for (unsigned i = 0; i < rounds; ++i) {
      const uint4 values = reinterpret_cast<const uint4*>(in)[32 * i + fiber::lane()];
      fiber::take_empty(loaded[i % 3]);
      loaded[i % 3] = values;
      fiber::set_full(loaded[i % 3]);
    }
  });
  fiber::role<1, 1>([&](unsigned) {
    for (unsigned i = 0; i < rounds; ++i) {
      fiber::take_full(loaded[i % 3]);
      const uint4 v = loaded[i % 3];
      fiber::set_empty(loaded[i % 3]);
      fiber::take_empty(mixed[i % 2]);
      mixed[i % 2] = make_uint4(v.x * v.y, v.y + i, v.z ^ v.w, v.w);
      fiber::set_full(mixed[i % 2]);
    }
  });
  fiber::role<2, 1>([&](unsigned) {
    for (unsigned i = 0; i < rounds; ++i) {
      fiber::take_full(mixed[i % 2]);
      const uint4 v = mixed[i % 2];
      fiber::set_empty(mixed[i % 2]);
      out[32 * i + fiber::lane()] = v.x + v.y + v.z + v.w;
    }
  });
}

// No pool and no roles: 64 threads, then 4096 fibers, then 32.
extern "C" __global__ void phases(const unsigned* in, unsigned* out, unsigned rounds) {
  __shared__ unsigned table[64];
  __shared__ unsigned products[4096];
  table[threadIdx.x] = in[threadIdx.x] + blockDim.x;
  fiber::setfibernum<4096>();
  products[fiber::id()] = table[fiber::id() % 64] * in[fiber::id()] + fiber::count();
  fiber::setfibernum<32>();
  unsigned sum = 0;
  for (unsigned i = fiber::id(); i < 32 * rounds; i += fiber::count()) sum += products[3 * i];
  out[fiber::id()] = sum;
}

extern "C" __global__ void all_wefts(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::setfibernum<8192>();
  out[fiber::id()] = in[fiber::id()] + rounds * fiber::weft();
}

// One weft works out results in loops and branches that differ by lane, with a division that is a subroutine.
// Seven read them, each under a bit of its own.
extern "C" __global__ void broadcast(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::pool<unsigned, 300> steps_of;  // the last is beyond a destination's reach
  fiber::pool<float> ratio;
  fiber::pool<fiber::token, 7> readers;
  fiber::setfibernum<256>();
  fiber::role<7, 1>([&](unsigned) {
    for (unsigned i = 0; i < rounds; ++i) {
      const unsigned value = in[32 * i + fiber::lane()];
      unsigned steps = 0;
      for (unsigned n = value % 50 + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
      fiber::take_empty(readers);
      steps_of[299] = steps;
      ratio = 0.5F;
      if (value % 3 != 0) ratio = __uint_as_float(value >> 2) / static_cast<float>(steps + 1);
      fiber::set_full(readers);
    }
  });
  fiber::role<0, 7>([&](unsigned reader) {
    unsigned hash = reader;
    for (unsigned i = 0; i < rounds; ++i) {
      fiber::take_full(readers[reader]);
      hash = hash * 31 + steps_of[299] + __float_as_uint(ratio);
      fiber::set_empty(readers, 1U << reader);
    }
    out[fiber::id()] = hash;
  });
}

// The pool outlives a setfibernum, a barrier orders it too, and an index may come from data.
extern "C" __global__ void rotate(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::pool<uint2, 4, 2, 2> value;
  fiber::setfibernum<256>();
  value[fiber::subpartition()][fiber::weft() / 4][0] = make_uint2(in[fiber::id()], fiber::id());
  __syncthreads();
  const uint2 next = value[(fiber::weft() + 1) % 4][fiber::weft() / 4][0];
  value[fiber::subpartition()][fiber::weft() / 4][1] = make_uint2(next.x + rounds, next.y);
  fiber::setfibernum<64>();
  const unsigned pick = fiber::uniform(in[fiber::id()]);
  const uint2 picked = value[pick % 4][pick / 4 % 2][1];
  out[fiber::id()] = picked.x - picked.y;
}

// Lanes part in loops of their own, and nothing in the source keeps them in one round of the outer loop.
extern "C" __global__ void drift(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::pool<uint4, 4, 4> rows;
  fiber::setfibernum<128>();
  for (unsigned i = 0; i < 4; ++i) rows[fiber::weft()][i] = make_uint4(in[fiber::id() + 128 * i], 0, 0, 0);
  __syncthreads();
  unsigned hash = 0;
  for (unsigned i = 0; i < rounds; ++i) {
    const unsigned v = in[fiber::id() + i];
    if (v % 2 != 0) {
      for (unsigned n = 0; n < v % 7; ++n)
        hash = hash * 3 + uint4(rows[fiber::weft()][i % 4]).x + in[hash % 64];
    } else {
      for (unsigned n = 0; n < v % 5; ++n)
        hash = hash * 5 + uint4(rows[(fiber::weft() + 1) % 4][(i + 1) % 4]).x + in[hash % 32];
    }
  }
  out[fiber::id()] = hash;
}

// A quotient takes several writes to one register, and still follows from a parameter alone.
extern "C" __global__ void quotient(const unsigned*, unsigned* out, unsigned rounds) {
  const unsigned share = 1000 / rounds;
  out[threadIdx.x] = share;
  fiber::setfibernum<96>();
  out[fiber::id()] += share;
}

// The lanes of a weft come to the pool one at a time, and must not be made to wait for one another there.
extern "C" __global__ void locked(const unsigned* in, unsigned* out, unsigned rounds) {
  __shared__ unsigned lock;
  __shared__ volatile unsigned total;
  fiber::pool<uint4, 2, 4> rows;
  lock = 0, total = 0;
  fiber::setfibernum<64>();
  rows[fiber::weft()][rounds % 4] = make_uint4(in[fiber::id()], 0, 0, 0);
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  total = total + uint4(rows[fiber::weft()][rounds % 4]).x;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  out[fiber::id()] = total;
}
