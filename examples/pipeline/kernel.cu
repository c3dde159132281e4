// A bank of four filters over 32 signals, one to a lane, as three roles joined by channels:
//
//   convert (1 weft) --> filter (4 wefts) --> measure (1 weft)
//
// A filter keeps its taps and its history in registers. The other two roles need few, and get few.
#include <fiber.cuh>

constexpr int kBands = 4, kTaps = 16;
constexpr int kBlock = 4;  // samples that travel together

extern "C" __global__ void filter_bank(const short* samples, const float* taps, float* power, int blocks) {
  fiber::channel<float[kBlock], 2, fiber::readers<kBands>> signal;  // every filter sees each block
  fiber::channel<float[kBlock], 2, fiber::writers<kBands>> bands;   // each filter fills a share of a slot
  fiber::setfibernum<32 * (kBands + 2)>();
  const int lane = fiber::lane();

  fiber::role<kBands, 1>([&](unsigned) {
    auto out = signal.writer();
    for (int block = 0; block < blocks; ++block) {
      short raw[kBlock];  // loaded before the wait for a slot, so that the two overlap
      for (int i = 0; i < kBlock; ++i) raw[i] = samples[32 * (kBlock * block + i) + lane];
      out.produce([&](auto x) {
        for (int i = 0; i < kBlock; ++i) x[i] = raw[i] / 32768.0F;
      });
    }
  });

  fiber::role<0, kBands>([&](unsigned band) {
    auto in = signal.reader(band);
    auto out = bands.writer(band);
    float tap[kTaps], history[kTaps + kBlock] = {};
    for (int k = 0; k < kTaps; ++k) tap[k] = taps[kTaps * band + k];
    for (int block = 0; block < blocks; ++block) {
      for (int k = 0; k < kTaps; ++k) history[k] = history[k + kBlock];
      in.consume([&](auto x) {
        for (int i = 0; i < kBlock; ++i) history[kTaps + i] = x[i];
      });
      out.produce([&](auto y) {
        for (int i = 0; i < kBlock; ++i) {
          float sum = 0;
          for (int k = 0; k < kTaps; ++k) sum += tap[k] * history[kTaps + i - k];
          y[i] = sum;
        }
      });
    }
  });

  fiber::role<kBands + 1, 1>([&](unsigned) {
    auto in = bands.reader();
    for (int block = 0; block < blocks; ++block) {
      float sum = 0;
      in.consume([&](auto y) {
        for (int band = 0; band < kBands; ++band) {
          for (int i = 0; i < kBlock; ++i) sum += y[band][i] * y[band][i];
        }
      });
      power[32 * block + lane] = sum;
    }
  });
}
