// Wefts that synchronise through memory. With `broken` set, each kernel leaves out what orders them.
#include <cuda/atomic>
#include <cuda/barrier>

extern "C" __global__ void lock(int* out, int broken) {
  __shared__ int held, total;
  if (threadIdx.x == 0) held = total = 0;
  __syncthreads();
  if (threadIdx.x % 32 == 0) {
    for (int i = 0; i < 3; ++i) {
      while (!broken && atomicCAS(&held, 0, 1) != 0) {
      }
      __threadfence_block();
      total += threadIdx.x;
      __threadfence_block();
      if (!broken) atomicExch(&held, 0);
    }
  }
  __syncthreads();
  out[threadIdx.x] = total;
}

extern "C" __global__ void ticket(int* out, int broken) {
  __shared__ int next, total;
  __shared__ volatile int serving;
  if (threadIdx.x == 0) next = total = serving = 0;
  __syncthreads();
  if (threadIdx.x % 32 == 0) {
    const int mine = atomicAdd(&next, 1);
    while (!broken && serving != mine) __nanosleep(20);
    __threadfence_block();
    total += threadIdx.x;
    __threadfence_block();
    serving = mine + 1;
  }
  __syncthreads();
  out[threadIdx.x] = total;
}

extern "C" __global__ void flag(int* out, int broken) {
  __shared__ volatile int ready, data[32];
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    data[threadIdx.x] = threadIdx.x;
    __syncwarp();
    ready = 1;
  } else {
    while (!broken && ready == 0) {
    }
    out[threadIdx.x] = data[threadIdx.x % 32];
  }
}

extern "C" __global__ void global_flag(int* out, int broken) {
  __shared__ int data[32];
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(out[0]);
  if (threadIdx.x < 32) {
    data[threadIdx.x] = threadIdx.x;
    if (broken) {
      ready.store(1, cuda::memory_order_relaxed);
    } else {
      ready.store(1, cuda::memory_order_release);
    }
  } else {
    while (ready.load(cuda::memory_order_acquire) == 0) {
    }
    out[threadIdx.x] = data[threadIdx.x % 32];
  }
}

extern "C" __global__ void mbarrier(int* out, int broken) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int data[128];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(&data[threadIdx.x], &out[threadIdx.x], cuda::aligned_size_t<4>(4), barrier);
  auto token = barrier.arrive();
  if (!broken) barrier.wait(std::move(token));
  out[128 + threadIdx.x] = data[127 - threadIdx.x];
}

extern "C" __global__ void float_sums(int* out, int broken) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, threadIdx.x);
  if (!broken) __syncthreads();
  out[threadIdx.x] = sum;
}
