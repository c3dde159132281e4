#include "tools/compiler/weft_conditions.hpp"

#include <algorithm>

namespace fiber::compiler {
namespace {

std::optional<std::uint32_t> id_of(const std::string& name, unsigned fiber) {
  if (name == "SR_FIBERID") return fiber;
  if (name == "SR_WEFTID") return fiber / kLanes;
  if (name == "SR_LANEID") return fiber % kLanes;
  return std::nullopt;
}

}  // namespace

WeftConditions::WeftConditions(const Function& function, unsigned wefts)
    : fibers_(wefts * kLanes),
      definitions_(function.definitions()),
      evaluator_(function.architecture()),
      sources_(definitions_.size()) {}

WeftSet WeftConditions::may_run(const Op& op, bool runs) {
  return may_be(op.text().guard.value_or(uniform_predicate(isa::kPT)), runs);
}

WeftSet WeftConditions::may_be(const isa::OperandText& predicate, bool value) {
  const bool wanted = value != predicate.invert;
  if (predicate.index == isa::kPT) return wanted ? ~WeftSet() : WeftSet();
  const auto [answer, is_new] = answers_.try_emplace({predicate.index, wanted});
  if (is_new) {
    const Values& values = values_of(predicate.index);
    answer->second = ~first_wefts(static_cast<unsigned>(values.size()) / kLanes);
    for (std::size_t fiber = 0; fiber < values.size(); ++fiber) {
      if ((values[fiber] != 0) == wanted) answer->second.set(fiber / kLanes);
    }
  }
  return answer->second;
}

// A register that depends on itself finds its own entry, still empty.
const WeftConditions::Values& WeftConditions::values_of(Register reg) {
  const auto [entry, is_new] = values_.try_emplace(reg);
  if (!is_new || fibers_ == 0 || definitions_[reg].empty()) return entry->second;
  Values values = compute(*definitions_[reg].front(), reg);
  const auto agrees = [&](const Op* op) { return compute(*op, reg) == values; };
  if (!values.empty() && std::all_of(definitions_[reg].begin() + 1, definitions_[reg].end(), agrees)) {
    entry->second = std::move(values);
  }
  return entry->second;
}

WeftConditions::Values WeftConditions::compute(const Op& op, Register reg) {
  const auto is_known = [&](Register source) { return !values_of(source).empty(); };
  if (op.guarded() || !op.repeatable() || !std::ranges::all_of(op.reads(), is_known)) return {};
  const auto position = static_cast<std::size_t>(std::ranges::find(op.writes(), reg) - op.writes().begin());
  Values values;
  for (unsigned fiber = 0; fiber < fibers_; ++fiber) {
    if (const std::optional<std::uint32_t> id = id_of(op.text().operands.back().name, fiber)) {
      values.push_back(*id);
      continue;
    }
    for (const Register source : op.reads()) sources_[source] = exactly(values_[source][fiber]);
    const auto results = evaluator_.results(op, sources_);
    if (!results) return {};
    values.push_back(results->at(position));
  }
  return values;
}

}  // namespace fiber::compiler
