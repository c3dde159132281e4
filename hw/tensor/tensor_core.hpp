#pragma once

#include "hw/stats.hpp"
#include "models/base/lanes.hpp"
#include "models/config/config.hpp"
#include "models/isa/instruction.hpp"

namespace fiber::hw {

/// The timing of one subpartition's tensor core. Its arithmetic is in models/numerics.
class TensorCore {
 public:
  struct In {
    const isa::Instruction* instruction = nullptr;  ///< HMMA, or HFMA2.MMA, which borrows the array
    bool guarded_off = false;
  };
  struct Out {
    unsigned interval = 0;  ///< until it takes another
    unsigned latency = 0;
    unsigned read_window = 0;
  };

  TensorCore(const config::Config& config, Stats& stats)
      : params_(config.tensor),
        fp16_(config.pipes.fp16),
        vector_window_(config.registers.read_window),
        stats_(stats) {}

  void start(const In& in, Out& out);

 private:
  config::Tensor params_;
  config::Pipe fp16_;
  unsigned vector_window_;
  Stats& stats_;
};

}  // namespace fiber::hw
