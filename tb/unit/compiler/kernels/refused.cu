// Kernels that the compiler must refuse, in order. Each has one line whose comment gives the words of its
// error.
#include <fiber.cuh>

struct Pool {
  fiber::Shared<uint4> slots[10];
  fiber::Token tokens[4];
};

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
  fiber::pool<Pool>().tokens[0] = 1;  // error: until the first setfibernum
}

extern "C" __global__ void index_by_lane(unsigned* out) {
  fiber::setfibernum<64>();
  out[0] = uint4(fiber::pool<Pool>().slots[fiber::lane() % 2]).x;  // error: index or mask may differ
}

extern "C" __global__ void index_from_the_pool() {
  fiber::setfibernum<64>();
  Pool& pool = fiber::pool<Pool>();
  fiber::set_full(pool.slots[pool.tokens[0] % 4]);  // error: index or mask may differ
}

extern "C" __global__ void small_step(unsigned i) {
  fiber::setfibernum<64>();
  fiber::pool<Pool>().tokens[i] = 1;  // error: step by a multiple of 4 registers
}

extern "C" __global__ void wait_by_lane(const unsigned* in) {
  fiber::setfibernum<64>();
  for (unsigned i = 0; i < in[fiber::id()]; ++i) {
    fiber::take_full(fiber::pool<Pool>().tokens[0]);  // error: wait is under a condition
  }
}

extern "C" __global__ void two_blocks() {
  fiber::setfibernum<64>();
  fiber::set_full(fiber::pool<Pool>().slots[7], 0xff);  // error: aligned block of 32
}

struct OtherPool {
  fiber::Token token;
};

extern "C" __global__ void two_pools() {
  fiber::setfibernum<64>();
  fiber::set_full(fiber::pool<Pool>().tokens);
  fiber::set_full(fiber::pool<OtherPool>().token);  // error: a kernel has one pool
}

extern "C" __global__ void too_many_registers() {
  fiber::setfibernum<8192>();  // error: registers in a subpartition, which has 512
  Pool& pool = fiber::pool<Pool>();
  const unsigned out = uint4(pool.slots[0]).x;
  const uint4 a = pool.slots[1], b = pool.slots[2];
  __syncthreads();
  pool.slots[2] = a, pool.slots[1] = b, pool.tokens[0] = out;
}

extern "C" __global__ void absent_role(unsigned* out) {
  fiber::setfibernum<64>();
  fiber::role<1, 2>([&](unsigned index) {  // error: this role needs weft 2
    while (atomicAdd(out + index, 1) < 100) __syncwarp();
  });
}

extern "C" __global__ void stack(unsigned* out) {
  fiber::setfibernum<64>();
  unsigned counts[64];
  for (unsigned i = 0; i < 64; ++i) counts[out[i] % 64] = i, out[64 + i] = counts[i];  // error: no stack
}
