#include "models/control/code.hpp"

#include <algorithm>
#include <map>

namespace fiber::control {
namespace {

using isa::OpClass;
using isa::OperandKind;

bool has_operand(const isa::Statement& text, OperandKind kind) {
  return std::ranges::count(text.operands, kind, &isa::OperandText::kind) != 0;
}

bool jumps(const isa::Statement& text) {
  return text.opcode.starts_with("BRA") || text.opcode.starts_with("BRX") || text.opcode.starts_with("JM") ||
         text.opcode == "CALL";
}

bool is_computed_jump(const isa::Statement& text) {
  return jumps(text) && text.opcode != "BRA" &&
         (!has_operand(text, OperandKind::kLabel) || has_operand(text, OperandKind::kRegister) ||
          has_operand(text, OperandKind::kUniformRegister));
}

/// Nothing for a function of the driver's.
std::vector<unsigned> label_of(const Profile& jump, unsigned instructions) {
  const auto label = std::ranges::find(jump.decoded->operands(), OperandKind::kLabel, &isa::Operand::kind);
  if (label->value >= instructions) return {};
  return {static_cast<unsigned>(label->value)};
}

bool falls_through(const isa::Statement& text, const Profile& profile) {
  if (!jumps(text) && text.opcode != "EXIT" && text.opcode != "RET") return true;
  const bool tests_convergence = text.opcode == "BRA" && !text.modifiers.empty();
  return profile.guard || profile.never_runs || tests_convergence || profile.uses(File::kPredicate) ||
         profile.uses(File::kUniformPredicate);
}

/// A warpgroup's products may use each weft's registers as soon as all four have passed WARPGROUP.ARRIVE.
void lend_operands_to_arrivals(std::vector<Profile>& profiles) {
  Profile* arrival = nullptr;
  for (Profile& profile : profiles) {
    if (profile.op_class == OpClass::kGroupArrive) arrival = &profile;
    if (profile.op_class == OpClass::kGroupWait) arrival = nullptr;
    if (arrival == nullptr || profile.pipe != Pipe::kGroup) continue;
    for (const Access& access : profile.accesses) {
      const auto same = [&](const Access& known) {
        return known.names_same(access) && known.written == access.written;
      };
      if (access.file == File::kVector && std::ranges::none_of(arrival->accesses, same))
        arrival->add({access.file, access.index, access.width, access.written});
    }
    if (profile.decoded->closes_group) arrival = nullptr;
  }
}

/// ptxas also uses CALL as a far branch, and then its label is no function's name.
bool is_call(const isa::Statement& text) {
  return text.opcode == "CALL" && (text.operands.empty() || !text.operands.back().name.starts_with(".L"));
}

/// Links the returns that a subroutine reaches to the instructions behind its calls.
void link_returns(Code& code, const std::vector<isa::Statement>& texts, const std::vector<unsigned>& entries,
                  const std::vector<unsigned>& return_points) {
  std::vector<bool> seen(code.size());
  for (std::vector<unsigned> pending = entries; !pending.empty();) {
    const unsigned at = pending.back();
    pending.pop_back();
    if (at == code.size() || seen[at]) continue;
    seen[at] = true;
    std::vector<unsigned>& next = code.successors[at];
    const bool returns = texts[at].opcode == "RET";
    if (returns) next.insert(next.end(), return_points.begin(), return_points.end());
    if (is_call(texts[at]) || (returns && falls_through(texts[at], code.profiles[at]))) {
      pending.push_back(at + 1);
    } else if (!returns) {
      pending.insert(pending.end(), next.begin(), next.end());
    }
  }
}

}  // namespace

Code::Code(const exec::Program& program)
    : successors(program.instructions.size()), predecessors(program.instructions.size()) {
  const std::vector<isa::Statement>& texts = program.text.statements;
  std::vector<unsigned> entries;
  for (unsigned i = 0; i < texts.size(); ++i) {
    profiles.emplace_back(program.architecture, texts[i], program.instructions[i], program.uses_fiber);
    if (i > 0 && (!texts[i].labels.empty() || !falls_through(texts[i - 1], profiles[i - 1])))
      entries.push_back(i);
  }
  lend_operands_to_arrivals(profiles);
  std::map<std::vector<unsigned>, std::vector<unsigned>> return_points;  // by the targets of their calls
  for (unsigned i = 0; i < size(); ++i) {
    if (jumps(texts[i])) successors[i] = is_computed_jump(texts[i]) ? entries : label_of(profiles[i], size());
    if (is_call(texts[i])) return_points[successors[i]].push_back(i + 1);
    if (falls_through(texts[i], profiles[i])) successors[i].push_back(i + 1);
  }
  for (const auto& [targets, points] : return_points) link_returns(*this, texts, targets, points);
  for (unsigned i = 0; i < size(); ++i) {
    std::erase(successors[i], size());
    for (const unsigned to : successors[i]) predecessors[to].push_back(i);
  }
}

}  // namespace fiber::control
