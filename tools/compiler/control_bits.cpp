#include "tools/compiler/control_bits.hpp"

#include <utility>

#include "tools/compiler/control_margins.hpp"

namespace fiber::compiler {
namespace {

void strip_control_bits(isa::KernelText& kernel) {
  for (isa::Statement& statement : kernel.statements) {
    statement.control = {};
    for (isa::OperandText& operand : statement.operands) operand.reuse = false;
  }
}

}  // namespace

void assign_control_bits(const isa::Listing& listing, isa::KernelText& kernel, LongStalls long_stalls) {
  strip_control_bits(kernel);
  const exec::Program program = exec::decode(listing, kernel);
  control::Code code(program);
  assign_stalls(code);
  assign_scoreboards(code);
  const std::vector<unsigned> cycles = assign_stalls(code);
  assign_reuse(code);

  std::vector<isa::Statement> statements;
  for (unsigned i = 0; i < code.size(); ++i) {
    isa::Statement& statement = statements.emplace_back(std::move(kernel.statements[i]));
    statement.control = code.profiles[i].control;
    for (const control::Access& access : code.profiles[i].accesses) {
      if (access.reuse) statement.operands[access.operand].reuse = true;
    }
    if (long_stalls == LongStalls::kAddNop && cycles[i] > kLongestStall && cycles[i] < kVeryLongStall) {
      isa::Statement filler{.opcode = "NOP", .line = statement.line, .source = statement.source};
      set_stall(statement.control, kLongestStall);
      set_stall(filler.control, cycles[i] - kLongestStall);
      statements.push_back(std::move(filler));
    }
  }
  kernel.statements = std::move(statements);
}

}  // namespace fiber::compiler
