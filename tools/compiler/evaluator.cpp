#include "tools/compiler/evaluator.hpp"

#include <algorithm>

#include "models/exec/context.hpp"
#include "models/exec/machine.hpp"

namespace fiber::compiler {
namespace {

using isa::OperandKind;

/// Each operand gets registers of its own.
std::optional<Op> runnable(Op op) {
  constexpr unsigned kWidest = 2;
  const auto is_outside = [](const isa::OperandText& operand) {
    return operand.kind == OperandKind::kConstant || operand.kind == OperandKind::kName;
  };
  const auto is_too_wide = [](const Run& run) { return run.width > kWidest; };
  if (!op.repeatable() || std::ranges::any_of(op.text().operands, is_outside) ||
      std::ranges::any_of(op.runs(), is_too_wide)) {
    return std::nullopt;
  }
  unsigned words = 0;
  unsigned predicates = 0;
  op.rename([&](const Run& run) {
    return run.file == File::kVector || run.file == File::kUniform ? kWidest * words++ : predicates++;
  });
  return Op::try_make(op.architecture(), op.text());
}

exec::Grid empty_grid(isa::Architecture architecture) {
  return {.program = exec::decode({.architecture = architecture},
                                  {.registers = isa::kRZ, .statements = {{.opcode = "EXIT"}}}),
          .block = {kLanes}};
}

}  // namespace

struct Evaluator::Machine {
  explicit Machine(isa::Architecture architecture) : grid(empty_grid(architecture)) {}

  void set(File file, unsigned index, std::uint32_t value) {
    const isa::Operand vector{.index = static_cast<std::uint16_t>(index)};
    switch (file) {
      case File::kVector: context.registers_of(vector)[0] = broadcast(value); break;
      case File::kUniform: context.weft.uniform.at(index) = value; break;
      case File::kPredicate: context.weft.predicates.at(index) = value != 0 ? kAllLanes : 0; break;
      default: context.weft.uniform_predicates.at(index) = value != 0 ? kAllLanes : 0;
    }
  }

  [[nodiscard]] std::uint32_t get(File file, unsigned index) const {
    switch (file) {
      case File::kVector: return machine.vector_register(index)[0];
      case File::kUniform: return context.weft.uniform.at(index);
      case File::kPredicate: return context.weft.predicates.at(index) & 1;
      default: return context.weft.uniform_predicates.at(index) & 1;
    }
  }

  exec::Grid grid;
  exec::Machine machine{grid};
  std::unique_ptr<exec::Cta> cta = machine.launch(0);
  exec::Effects effects;
  exec::Context context{
      .machine = machine, .cta = *cta, .weft = cta->wefts.front(), .effects = effects, .lanes = kAllLanes};
};

Evaluator::Evaluator(isa::Architecture architecture) : machine_(std::make_unique<Machine>(architecture)) {}

Evaluator::~Evaluator() = default;

std::optional<std::vector<std::uint32_t>> Evaluator::results(const Op& op, const RegisterBits& registers) {
  const auto is_source = [](const Run& run) { return !run.written && run.operand != Run::kGuard; };
  for (const Run& run : op.runs()) {
    if (run.file == File::kShared) return std::nullopt;
    for (unsigned i = 0; is_source(run) && i < run.width; ++i) {
      if (!registers[run.first() + i].value_or(KnownBits{}).constant()) return std::nullopt;
    }
  }
  if (!runnable_.contains(&op)) runnable_[&op] = runnable(op);
  const std::optional<Op>& physical = runnable_[&op];
  if (!physical) return std::nullopt;
  for (std::size_t r = 0; r < op.runs().size(); ++r) {
    const Run& run = physical->runs()[r];
    for (unsigned i = 0; is_source(run) && i < run.width; ++i) {
      machine_->set(run.file, run.index + i, registers[op.runs()[r].first() + i].value_or(KnownBits{}).value);
    }
  }
  physical->decoded().semantics(physical->decoded(), machine_->context);
  std::vector<std::uint32_t> values;
  for (const Run& run : physical->runs()) {
    for (unsigned i = 0; run.written && i < run.width; ++i)
      values.push_back(machine_->get(run.file, run.index + i));
  }
  return values;
}

}  // namespace fiber::compiler
