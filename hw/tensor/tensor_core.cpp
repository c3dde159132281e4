#include "hw/tensor/tensor_core.hpp"

#include "hw/bits.hpp"

namespace fiber::hw {

void TensorCore::start(const In& in, Out& out) {
  const isa::Instruction& instruction = *in.instruction;
  if (instruction.op_class == isa::OpClass::kMatrix) {
    constexpr unsigned kWorkOfM16N8K16 = 16 * 8 * 16;
    const auto scaled = [&](unsigned cycles) {
      return divide_rounding_up(cycles * instruction.fp16_equivalent_work, kWorkOfM16N8K16);
    };
    const unsigned interval = scaled(params_.hmma_interval);
    out = {interval, interval + params_.pipeline_depth, scaled(params_.read_window)};
    if (!in.guarded_off) stats_.multiply_adds += instruction.multiply_adds;
  } else {
    out = {fp16_.interval, fp16_.interval + fp16_.latency, vector_window_};
  }
  stats_.tensor_active_cycles += out.interval;
}

}  // namespace fiber::hw
