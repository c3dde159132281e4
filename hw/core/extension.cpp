#include "hw/core/extension.hpp"

namespace fiber::hw {

void Extension::gather(const WeftContext& context, const isa::Instruction& instruction,
                       IssueOperands& operands) {
  const auto in_window = [&context](const isa::RegisterRun& run) {
    return RegisterFile::Run{static_cast<RegisterAddress>(context.weft->window + run.index), run.width, true,
                             run.reuse};
  };
  for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
    operands.sources[position] = in_window(instruction.sources[position]);
  }
  operands.destination = in_window(instruction.destination);
}

}  // namespace fiber::hw
