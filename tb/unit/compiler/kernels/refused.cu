// Kernels that the compiler must refuse, in order. Each has one line whose comment gives the words of its
// error.
#include <fiber.cuh>

extern "C" __global__ void thread_index(unsigned* out) {
  fiber::setfibernum<64>();
  out[threadIdx.x] = 1;  // error: use fiber::id()
}

extern "C" __global__ void block_size(unsigned* out) {
  fiber::setfibernum<64>();
  out[fiber::id()] = blockDim.x;  // error: use fiber::id()
}

extern "C" __global__ void lost_value(unsigned* out) {
  const unsigned old = atomicExch(out, 1);
  fiber::setfibernum<64>();
  out[fiber::id()] = old;  // error: does not survive the setfibernum
}

extern "C" __global__ void early_pool() {
  fiber::pool<unsigned> x;
  x = 1;  // error: until the first setfibernum
}

extern "C" __global__ void index_by_lane() {
  fiber::pool<unsigned, 2> x;
  fiber::setfibernum<32>();
  x[fiber::lane() % 2] = 1;  // error: index or mask may differ
}

extern "C" __global__ void index_from_the_pool(unsigned first) {
  fiber::pool<unsigned, 4> x;
  fiber::setfibernum<32>();
  x[0] = first;
  fiber::set_full(x[x[0] % 4]);  // error: index or mask may differ
}

extern "C" __global__ void out_of_bounds() {
  fiber::pool<unsigned, 4> x;
  fiber::setfibernum<160>();
  x[fiber::weft()] = 1;  // error: weft 4 has subscript 4 here, in a dimension of 4
}

extern "C" __global__ void one_round_too_many(unsigned value) {
  fiber::pool<unsigned, 4> x;
  fiber::setfibernum<32>();
  for (unsigned i = 0; i <= 4; ++i) x[i] = value;  // error: has subscript 4
}

extern "C" __global__ void beyond_the_row() {
  fiber::pool<fiber::token, 3> t;
  fiber::setfibernum<32>();
  fiber::set_full(t[3]);  // error: a token beyond the row of 3
}

extern "C" __global__ void one_reader_too_many() {
  fiber::channel<unsigned, 2, fiber::readers<2>> values;
  fiber::setfibernum<96>();
  auto in = values.reader(fiber::weft());
  in.acquire();  // error: weft 2 names a token here that is beyond the row of 2
}

extern "C" __global__ void never_written(unsigned* out) {
  fiber::pool<unsigned> x;
  fiber::setfibernum<32>();
  out[0] = x;  // error: which no weft writes
}

extern "C" __global__ void no_bits(unsigned* out) {
  fiber::pool<unsigned, 2> x;
  fiber::setfibernum<64>();
  x[fiber::weft()] = 1;
  out[fiber::id()] = x[1 - fiber::weft()];  // error: no bits or barrier between them
}

extern "C" __global__ void no_wait(unsigned* out, unsigned rounds) {
  fiber::pool<unsigned, 2> ring;
  fiber::setfibernum<64>();
  fiber::role<0, 1>([&](unsigned) {
    for (unsigned i = 0; i < rounds; ++i)
      fiber::take_empty(ring[i % 2]), ring[i % 2] = i, fiber::set_full(ring[i % 2]);
  });
  fiber::role<1, 1>([&](unsigned) {
    for (unsigned i = 0; i < rounds; ++i) {
      out[i] = ring[i % 2];  // error: weft 1 reads here what weft 0 writes
      fiber::set_empty(ring[i % 2]);
    }
  });
}

extern "C" __global__ void one_pool_or_another(unsigned which) {
  fiber::pool<unsigned> a, b;
  fiber::setfibernum<32>();
  const fiber::pool<unsigned> chosen = which != 0 ? a : b;
  chosen = 1;  // error: cannot tell which pool
}

extern "C" __global__ void wait_by_lane(const unsigned* in) {
  fiber::pool<fiber::token> t;
  fiber::setfibernum<64>();
  for (unsigned i = 0; i < in[fiber::id()]; ++i) {
    fiber::take_full(t);  // error: wait is under a condition
  }
}

extern "C" __global__ void one_home_too_small(unsigned i) {
  fiber::pool<unsigned, 600> x;  // error: registers in one subpartition, which has 512
  fiber::setfibernum<32>();
  x[599] = i;
}

extern "C" __global__ void pools_too_large(unsigned i) {
  fiber::pool<unsigned, 300> a;
  fiber::pool<unsigned, 280> b;  // error: do not fit beside the pools
  fiber::setfibernum<32>();
  a[0] = i, b[0] = i;
}

extern "C" __global__ void too_many_registers(unsigned i) {
  fiber::pool<unsigned, 300> x;
  fiber::setfibernum<8192>();  // error: which has 512
  if (fiber::weft() == 0) x[0] = i;
}

extern "C" __global__ void absent_role(unsigned* out) {
  fiber::setfibernum<64>();
  fiber::role<1, 2>([&](unsigned index) {  // error: this role needs weft 2
    while (atomicAdd(out + index, 1) < 100) __syncwarp();
  });
}

extern "C" __launch_bounds__(64) __global__ void woken(const unsigned* in, unsigned* out) {
  const unsigned mine = in[threadIdx.x];
  fiber::setfibernum(128);
  out[fiber::id()] = mine;  // error: each fiber has its own
}

extern "C" __global__ void no_bounds(const unsigned* in, unsigned* out) {
  const unsigned mine = in[threadIdx.x];
  fiber::setfibernum(32);
  out[fiber::id()] = mine;  // error: no __launch_bounds__
}

extern "C" __launch_bounds__(64) __global__ void old_index(unsigned* out) {
  fiber::setfibernum(96);
  out[threadIdx.x] = 1;  // error: use fiber::id()
}

extern "C" __launch_bounds__(64) __global__ void returned(const unsigned* in, unsigned* out) {
  if (in[threadIdx.x] == 0) return;
  const unsigned ticket = atomicExch(out, threadIdx.x);
  fiber::setfibernum(64);
  out[fiber::id()] = ticket;  // error: come back without it
}

extern "C" __global__ void run_time_count(unsigned fibers) {
  fiber::setfibernum(fibers);  // error: must be a constant
}

extern "C" __global__ void odd_count() {
  fiber::setfibernum(100);  // error: a multiple of 32
}

extern "C" __global__ void stack(const unsigned* in, unsigned* out) {
  unsigned table[64];
  for (unsigned i = 0; i < 64; ++i) table[in[i] % 64] = i;
  fiber::setfibernum(64);
  out[fiber::id()] = table[in[fiber::id()] % 64];  // error: may read local memory
}
