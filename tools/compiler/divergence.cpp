#include "tools/compiler/divergence.hpp"

#include <algorithm>
#include <array>

namespace fiber::compiler {
namespace {

using isa::OpClass;

bool names_uniform_value(const std::string& name) {
  constexpr std::array kUniformNames{"SR_CTAID", "SR_WEFTID", "SR_FIBERCOUNT", "SR_CgaCtaId", "SR_SWINHI"};
  return std::ranges::any_of(kUniformNames, [&](const char* prefix) { return name.starts_with(prefix); });
}

/// Whether it makes lanes differ, whatever its sources.
bool varies_by_nature(const Op& op) {
  switch (op.op_class()) {
    case OpClass::kSystemRead: return !names_uniform_value(op.operand(1).name);
    case OpClass::kLoad: return op.opcode() != "LDG" && op.opcode() != "LDS";
    case OpClass::kMatrix:
    case OpClass::kShuffle:
    case OpClass::kAtomic: return true;
    default: return op.reads_pool();
  }
}

/// SHFL.IDX from one lane of the whole weft, and votes.
bool broadcasts(const Op& op, const BitSet& varying) {
  if (op.opcode() != "SHFL") return op.opcode() == "VOTE";
  const auto is_uniform = [&](const isa::OperandText& operand) {
    return operand.kind != isa::OperandKind::kRegister || !varying.contains(operand.index);
  };
  return op.has("IDX") && is_uniform(op.operand(3)) && op.operand(4) == immediate(kLanes - 1);
}

/// The blocks between a branch and the first block that all its paths go through.
std::vector<unsigned> region_of(const Function& function, unsigned branch) {
  const std::vector<unsigned>& starts = function.blocks[branch].successors;
  const std::vector<unsigned> ahead = function.reach(starts, [](unsigned) { return false; }).members();
  std::vector<unsigned> ends;
  std::ranges::copy_if(ahead, std::back_inserter(ends),
                       [&](unsigned b) { return function.blocks[b].successors.empty(); });
  // A loop that only a guarded EXIT leaves ends there.
  if (ends.empty()) {
    std::ranges::copy_if(ahead, std::back_inserter(ends), [&](unsigned b) {
      return !function.blocks[b].ops.empty() && function.blocks[b].ops.back().opcode() == "EXIT";
    });
  }
  const auto post_dominates = [&](unsigned candidate) {
    const BitSet avoiding = function.reach(starts, [&](unsigned b) { return b == candidate; });
    return candidate != branch && std::ranges::none_of(ends, [&](unsigned end) {
             return end != candidate && avoiding.contains(end);
           });
  };
  std::vector<unsigned> region = function.reach(starts, post_dominates).members();
  std::erase_if(region, post_dominates);
  return region;
}

}  // namespace

bool Divergence::reads_varying(const Op& op) const {
  return std::ranges::any_of(op.reads(), [&](Register reg) { return varying.contains(reg); });
}

Divergence::Divergence(const Function& function)
    : varying(function.register_count()), diverged(function.blocks.size()) {
  const std::vector<std::vector<const Op*>> definitions = function.definitions();
  const auto result_varies = [&](const Op& op, Register reg, unsigned b) {
    if (function.file_of(reg) == File::kUniform || function.file_of(reg) == File::kUniformPredicate)
      return false;
    bool some_lanes = diverged.contains(b);
    bool varying_source = false;
    for (const Run& run : op.runs()) {
      if (run.written || run.file == File::kShared) continue;
      for (unsigned i = 0; i < run.width; ++i) {
        (run.operand == Run::kGuard ? some_lanes : varying_source) |= varying.contains(run.first() + i);
      }
    }
    // With one definition, the lanes that skip it have no value to differ by.
    const bool repeatable = definitions[reg].size() == 1 && op.pure() && !broadcasts(op, varying);
    if (some_lanes && !repeatable) return true;
    return !broadcasts(op, varying) && (varying_source || varies_by_nature(op));
  };
  BitSet split(function.blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned b = 0; b < function.blocks.size(); ++b) {
      const Block& block = function.blocks[b];
      for (const Op& op : block.ops) {
        for (const Register reg : op.writes()) {
          if (varying.contains(reg) || !result_varies(op, reg, b)) continue;
          varying.insert(reg);
          changed = true;
        }
      }
      if (block.successors.size() < 2 || split.contains(b) || !reads_varying(block.ops.back())) continue;
      split.insert(b);
      for (const unsigned member : region_of(function, b)) diverged.insert(member);
      changed = true;
    }
  }
}

}  // namespace fiber::compiler
