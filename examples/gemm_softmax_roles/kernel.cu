// Step 3 of docs/tutorial.md: FIBER-native. While one weft multiplies a strip, its partner takes the softmax
// of the last, which came through a ring in shared registers.
#include <fiber.cuh>

#include "../gemm_softmax_cuda/steps.cuh"

constexpr int kTeams = 4, kSlots = 2;

extern "C" __global__ void gemm_softmax(const half* q, const half* k, half* p) {
  __shared__ __align__(16) Keys keys;
  fiber::channel_array<kTeams, Scores, kSlots> rings;
  load_keys<512>(keys, k, threadIdx.x);
  fiber::setfibernum(2 * kTeams * 32);
  const unsigned lane = fiber::lane();

  fiber::role<0, kTeams>([&](unsigned team) {
    auto out = rings[team].writer();
    for (unsigned strip = team; strip < kStrips; strip += kTeams) {
      Scores scores;
      multiply(scores, Queries(q, strip, lane), keys, lane);
      out.produce([&](auto slot) {
        for (int j = 0; j < kTiles; ++j) slot[j] = scores[j];
      });
    }
  });

  fiber::role<kTeams, kTeams>([&](unsigned team) {
    auto in = rings[team].reader();
    for (unsigned strip = team; strip < kStrips; strip += kTeams) {
      Scores scores;
      in.consume([&](auto slot) {
        for (int j = 0; j < kTiles; ++j) scores[j] = slot[j];
      });
      softmax_of_strip(scores, p, strip, lane);
    }
  });
}
