// Small FIBER kernels for cuda_test.cpp, which has what each must compute. All take 8192 inputs and outputs.
#include <fiber.cuh>

struct Rings {
  fiber::Shared<uint4> ring[3];
};

// Three roles in three subpartitions, joined by rings whose slots and trip count are known only at run time.
extern "C" __global__ void pipeline(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::setfibernum<96>();
  fiber::role<0, 1>([&](unsigned) {
    Rings& mine = fiber::pool<Rings>();
    for (unsigned i = 0; i < rounds; ++i) {
      const uint4 values = reinterpret_cast<const uint4*>(in)[32 * i + fiber::lane()];
      fiber::take_empty(mine.ring[i % 3]);
      mine.ring[i % 3] = values;
      fiber::set_full(mine.ring[i % 3]);
    }
  });
  fiber::role<1, 1>([&](unsigned) {
    const Rings& source = fiber::pool<Rings>(0);
    Rings& mine = fiber::pool<Rings>();
    for (unsigned i = 0; i < rounds; ++i) {
      fiber::take_full(source.ring[i % 3]);
      const uint4 v = source.ring[i % 3];
      fiber::set_empty(source.ring[i % 3]);
      fiber::take_empty(mine.ring[i % 2]);
      mine.ring[i % 2] = make_uint4(v.x * v.y, v.y + i, v.z ^ v.w, v.w);
      fiber::set_full(mine.ring[i % 2]);
    }
  });
  fiber::role<2, 1>([&](unsigned) {
    const Rings& source = fiber::pool<Rings>(1);
    for (unsigned i = 0; i < rounds; ++i) {
      fiber::take_full(source.ring[i % 2]);
      const uint4 v = source.ring[i % 2];
      fiber::set_empty(source.ring[i % 2]);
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

struct Broadcast {
  fiber::Token unused[300];  // puts what follows beyond a destination's reach
  fiber::Shared<unsigned> steps;
  fiber::Shared<float> ratio;
  fiber::Token readers[7];
};

// One weft works out results in loops and branches that differ by lane, with a division that is a subroutine.
// Seven read them, each under a bit of its own.
extern "C" __global__ void broadcast(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::setfibernum<256>();
  fiber::role<7, 1>([&](unsigned) {
    Broadcast& mine = fiber::pool<Broadcast>();
    for (unsigned i = 0; i < rounds; ++i) {
      const unsigned value = in[32 * i + fiber::lane()];
      unsigned steps = 0;
      for (unsigned n = value % 50 + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
      fiber::take_empty(mine.readers);
      mine.steps = steps;
      mine.ratio = 0.5F;
      if (value % 3 != 0) mine.ratio = __uint_as_float(value >> 2) / static_cast<float>(steps + 1);
      fiber::set_full(mine.readers);
    }
  });
  fiber::role<0, 7>([&](unsigned reader) {
    const Broadcast& theirs = fiber::pool<Broadcast>(3);
    unsigned hash = reader;
    for (unsigned i = 0; i < rounds; ++i) {
      fiber::take_full(theirs.readers, 1U << reader);
      hash = hash * 31 + theirs.steps + __float_as_uint(theirs.ratio);
      fiber::set_empty(theirs.readers, 1U << reader);
    }
    out[fiber::id()] = hash;
  });
}

struct Partial {
  fiber::Shared<uint2> value[2][2];
};

// The pool outlives a setfibernum, a barrier orders it too, and an index may come from data.
extern "C" __global__ void rotate(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::setfibernum<256>();
  Partial& mine = fiber::pool<Partial>();
  mine.value[fiber::weft() / 4][0] = make_uint2(in[fiber::id()], fiber::id());
  __syncthreads();
  const uint2 next = fiber::pool<Partial>(fiber::weft() + 1).value[fiber::weft() / 4][0];
  mine.value[fiber::weft() / 4][1] = make_uint2(next.x + rounds, next.y);
  fiber::setfibernum<64>();
  const unsigned pick = fiber::uniform(in[fiber::id()]);
  const uint2 picked = fiber::pool<Partial>(pick % 4).value[pick / 4 % 2][1];
  out[fiber::id()] = picked.x - picked.y;
}

struct Table {
  fiber::Shared<uint4> rows[4];
};

// Lanes part in loops of their own, and nothing in the source keeps them in one round of the outer loop.
extern "C" __global__ void drift(const unsigned* in, unsigned* out, unsigned rounds) {
  fiber::setfibernum<128>();
  Table& mine = fiber::pool<Table>();
  for (unsigned i = 0; i < 4; ++i) mine.rows[i] = make_uint4(in[fiber::id() + 128 * i], 0, 0, 0);
  __syncthreads();
  const Table& next = fiber::pool<Table>(fiber::weft() + 1);
  unsigned hash = 0;
  for (unsigned i = 0; i < rounds; ++i) {
    const unsigned v = in[fiber::id() + i];
    if (v % 2 != 0) {
      for (unsigned n = 0; n < v % 7; ++n) hash = hash * 3 + uint4(mine.rows[i % 4]).x + in[hash % 64];
    } else {
      for (unsigned n = 0; n < v % 5; ++n) hash = hash * 5 + uint4(next.rows[(i + 1) % 4]).x + in[hash % 32];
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
  lock = 0, total = 0;
  fiber::setfibernum<64>();
  Table& mine = fiber::pool<Table>();
  mine.rows[rounds % 4] = make_uint4(in[fiber::id()], 0, 0, 0);
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  total = total + uint4(mine.rows[rounds % 4]).x;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  out[fiber::id()] = total;
}
