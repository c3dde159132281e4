// Pools of many shapes. Each kernel checks what it reads: a right read sets tally[0], and a wrong one
// tally[1]. `n` is 5, which nvcc cannot know.
#include <fiber.cuh>

#define KERNEL(name) extern "C" __global__ void name(unsigned* tally, unsigned n)

template <unsigned kWords>
struct Words {
  unsigned word[kWords];
};

/// Different for every key, word and lane.
template <unsigned kWords>
__device__ Words<kWords> pattern(unsigned key) {
  Words<kWords> value;
#pragma unroll
  for (unsigned i = 0; i < kWords; ++i) value.word[i] = ((key * 16 + i) * 32 + fiber::lane()) * 0x9e3779b1;
  return value;
}

template <unsigned kWords>
__device__ void expect(unsigned* tally, const Words<kWords>& got, unsigned key) {
  unsigned wrong = 0;
#pragma unroll
  for (unsigned i = 0; i < kWords; ++i) wrong |= got.word[i] ^ pattern<kWords>(key).word[i];
  tally[wrong != 0] = 1;
}

template <unsigned kWords, unsigned kWefts>
__device__ void pass_round(unsigned* tally, unsigned n) {
  fiber::pool<Words<kWords>, kWefts, 3> ring;
  fiber::setfibernum<32 * kWefts>();
  const unsigned me = fiber::weft();
  const unsigned next = (me + 1) % kWefts;
  for (unsigned i = 0; i < n; ++i) {
    fiber::take_empty(ring[me][i % 3]);
    ring[me][i % 3] = pattern<kWords>(8 * me + i);
    fiber::set_full(ring[me][i % 3]);
    fiber::take_full(ring[next][i % 3]);
    expect(tally, ring[next][i % 3].load(), 8 * next + i);
    fiber::set_empty(ring[next][i % 3]);
  }
}

KERNEL(one_word) { pass_round<1, 4>(tally, n); }
KERNEL(three_words) { pass_round<3, 5>(tally, n); }
KERNEL(six_words) { pass_round<6, 7>(tally, n); }
KERNEL(eight_words) { pass_round<8, 8>(tally, n); }

KERNEL(local_and_remote) {
  fiber::pool<Words<4>, 8> near;
  fiber::pool<Words<2>, 8> far;
  fiber::setfibernum<256>();
  const unsigned me = fiber::weft();
  near[me] = pattern<4>(me);
  far[me] = pattern<2>(me + n);
  __syncthreads();
  expect(tally, near[me ^ 4].load(), me ^ 4);
  expect(tally, far[7 - me].load(), 7 - me + n);
}

KERNEL(every_subscript_at_run_time) {
  fiber::pool<Words<2>, 3, 5, 2> x;
  fiber::setfibernum<96>();
  const unsigned me = fiber::weft();
#pragma unroll 1
  for (unsigned j = 0; j < n; ++j) {
    for (unsigned k = 0; k < n - 3; ++k) x[me][j][k] = pattern<2>(16 * me + 2 * j + k);
  }
  __syncthreads();
  for (unsigned i = 0; i < n - 2; ++i) {
    for (unsigned j = n; j-- > 0;) expect(tally, x[i][j][(i + j) % 2].load(), 16 * i + 2 * j + (i + j) % 2);
  }
}

KERNEL(writer_last) {
  fiber::pool<Words<1>, 5, 6> x;
  fiber::setfibernum<192>();
  const unsigned me = fiber::weft();
  for (unsigned i = 0; i < n; ++i) x[i][me] = pattern<1>(8 * i + me);
  __syncthreads();
  if (me >= 5) return;
  for (unsigned j = 0; j <= n; ++j) expect(tally, x[me][j].load(), 8 * me + j);
}

KERNEL(either_branch) {
  fiber::pool<Words<4>, 4, 2> x;
  fiber::setfibernum<128>();
  const unsigned me = fiber::weft();
  for (unsigned i = 0; i < n; ++i) {
    if ((i + me) % 3 == 0) {
      x[me][0] = pattern<4>(i);
    } else {
      x[me][1] = pattern<4>(i + 9);
    }
    __syncthreads();
    const unsigned other = (me + i) % 4;
    if ((i + other) % 3 == 0) {
      expect(tally, x[other][0].load(), i);
    } else {
      expect(tally, x[other][1].load(), i + 9);
    }
    __syncthreads();
  }
}

KERNEL(some_lanes) {
  fiber::pool<Words<4>, 4> x;
  fiber::setfibernum<128>();
  const unsigned me = fiber::weft();
  x[me] = pattern<4>(me);
  if (fiber::lane() < n) x[me] = pattern<4>(me + 4);
  __syncthreads();
  if (fiber::lane() % 3 != 0) expect(tally, x[me ^ 1].load(), (me ^ 1) + (fiber::lane() < n ? 4 : 0));
}

KERNEL(subscript_from_data) {
  fiber::pool<Words<2>, 8> x;
  fiber::pool<unsigned, 8> where;
  fiber::setfibernum<256>();
  const unsigned me = fiber::weft();
  const unsigned place = me * n % 8;
  x[place] = pattern<2>(me);
  where[me] = place;
  __syncthreads();
  expect(tally, x[fiber::uniform(where[7 - me].load())].load(), 7 - me);
}

KERNEL(updated_by_another_phase) {
  fiber::pool<unsigned, 12> x;
  fiber::setfibernum<128>();
  for (unsigned i = 0; i < 3; ++i) x[3 * fiber::weft() + i] = pattern<1>(3 * fiber::weft() + i).word[0] - n;
  fiber::setfibernum<384>();
  x[fiber::weft()] += n;
  fiber::setfibernum<32>();
  for (unsigned i = 0; i < 12; ++i) expect<1>(tally, {x[i].load()}, i);
}

KERNEL(one_after_another) {
  fiber::pool<Words<4>, 4, 2> first;
  fiber::pool<Words<4>, 4, 2> second;
  fiber::pool<Words<1>, 4> throughout;
  fiber::setfibernum<128>();
  throughout[fiber::weft()] = pattern<1>(fiber::weft());
  for (unsigned i = 0; i < 2; ++i) first[fiber::weft()][i] = pattern<4>(fiber::weft() + 4 * i);
  fiber::setfibernum<64>();
  for (unsigned i = 0; i < 2; ++i)
    expect(tally, first[fiber::weft() + 2][i].load(), fiber::weft() + 2 + 4 * i);
  fiber::setfibernum<128>();
  for (unsigned i = 0; i < 2; ++i) second[fiber::weft()][i] = pattern<4>(fiber::weft() + 8 * i);
  __syncthreads();
  for (unsigned i = 0; i < 2; ++i)
    expect(tally, second[3 - fiber::weft()][i].load(), 3 - fiber::weft() + 8 * i);
  expect(tally, throughout[3 - fiber::weft()].load(), 3 - fiber::weft());
}

KERNEL(beside_the_kernels_own) {
  __shared__ unsigned fixed[75];
  extern __shared__ unsigned dynamic[];  // 128 words
  fiber::pool<Words<4>, 4> x;
  fiber::setfibernum<128>();
  if (fiber::id() < 75) fixed[fiber::id()] = n;
  dynamic[fiber::id()] = pattern<1>(fiber::weft()).word[0];
  x[fiber::weft()] = pattern<4>(fiber::weft());
  __syncthreads();
  expect<1>(tally, {dynamic[fiber::id() ^ 32] + fixed[fiber::lane()] - n}, fiber::weft() ^ 1);
  expect(tally, x[fiber::weft() ^ 2].load(), fiber::weft() ^ 2);
}

KERNEL(halo) {
  fiber::pool<Words<2>, 18, 2> edges;  // [the reader + 1][from the left or the right]
  fiber::setfibernum<512>();
  const unsigned me = fiber::weft();
  for (unsigned step = 0; step < n; ++step) {
    edges[me + 2][0] = pattern<2>(me + step);
    edges[me][1] = pattern<2>(me + 2 * step);
    __syncthreads();
    if (me > 0) expect(tally, edges[me + 1][0].load(), me - 1 + step);
    if (me < 15) expect(tally, edges[me + 1][1].load(), me + 1 + 2 * step);
    __syncthreads();
  }
}

KERNEL(large_scatter) {
  fiber::pool<Words<1>, 640> x;
  fiber::setfibernum<128>();
  for (unsigned i = fiber::weft(); i < 128; i += 4) x[i * n] = pattern<1>(i);
  __syncthreads();
  expect(tally, x[(fiber::weft() + 121) * n].load(), fiber::weft() + 121);
}
