#include "tools/compiler/uniform_values.hpp"

#include <algorithm>

namespace fiber::compiler {

Op uniform_and(const OpMaker& make, const isa::OperandText& result, const isa::OperandText& value,
               std::uint32_t mask) {
  return make("ULOP3.LUT", {result, value, immediate(mask), uniform_register(isa::kURZ),
                            immediate(kTableOfAnd), uniform_predicate(isa::kPT, true)});
}

void Linear::add(const Sum& sum, std::uint32_t factor) {
  constant += sum.constant * factor;
  for (const Sum::Term& term : sum.terms) {
    if ((factors[term.reg] += factor << term.shift) == 0) factors.erase(term.reg);
  }
}

std::vector<Register> Formula::inputs() const {
  std::vector<Register> result;
  for (const auto& [reg, factor] : linear.factors) result.push_back(reg);
  if (!look_up) return result;
  for (const auto& [reg, factor] : look_up->index.factors) result.push_back(reg);
  return result;
}

BitSet blocks_in_loops(const Function& function) {
  BitSet blocks(function.blocks.size());
  const auto ends_phase = [&](unsigned b) { return function.blocks[b].ends_phase(); };
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    for (const unsigned head : function.blocks[b].successors) {
      if (head > b || !function.reach({head}, ends_phase).contains(b)) continue;
      for (unsigned inside = head; inside <= b; ++inside) blocks.insert(inside);
    }
  }
  return blocks;
}

UniformValues::UniformValues(Function& function)
    : function_(function), in_loops_(blocks_in_loops(function)) {}

isa::OperandText UniformValues::operand_for(const Formula& formula, const Op& user, unsigned b,
                                            std::vector<Op>& ops) {
  const std::vector<Register> inputs = formula.inputs();
  if (inputs.empty()) return immediate(formula.linear.constant & formula.mask);
  const isa::SourceLine& source = user.text().source;
  for (const Register input : inputs) copy_of(input, source);
  if (formula == Formula{.linear = {.factors = {{inputs.front(), 1}}}})
    return uniform_register(copy_of(inputs.front(), source));
  const auto writes_an_input = [&](const Op& op) {
    return std::ranges::any_of(inputs, [&](Register input) { return op.writes(input); });
  };
  // Where the block itself changes an input, hoisting would save nothing, and hold a register for longer.
  if (!in_loops_.contains(b) || std::ranges::any_of(function_.blocks[b].ops, writes_an_input)) {
    const Follower result{function_.add_tuple(File::kUniform), source};
    compute(formula, result, ops);
    return uniform_register(result.reg);
  }
  if (!hoisted_.contains(formula)) hoisted_[formula] = {function_.add_tuple(File::kUniform), source};
  return uniform_register(hoisted_[formula].reg);
}

Register UniformValues::copy_of(Register source, const isa::SourceLine& user) {
  if (function_.file_of(source) == File::kUniform) return source;
  if (!copies_.contains(source)) copies_[source] = {function_.add_tuple(File::kUniform), user};
  return copies_[source].reg;
}

void UniformValues::insert() {
  std::multimap<Register, const Formula*> readers;
  for (const auto& [formula, result] : hoisted_) {
    for (const Register input : formula.inputs()) readers.emplace(input, &formula);
  }
  for (Block& block : function_.blocks) {
    std::vector<Op> ops;
    for (const Op& op : block.ops) {
      ops.push_back(op);
      for (const Register reg : op.writes()) {
        if (const auto copy = copies_.find(reg); copy != copies_.end()) {
          // Where a guarded definition is all there is, the other lanes hold nothing.
          ops.push_back(OpMaker(function_.architecture(), copy->second.user)(
              "R2UR", {uniform_register(copy->second.reg), vector_register(reg)},
              op.kills() ? op.text().guard : std::nullopt));
          ops.back().set_kills(true);
          ops.back().require_uniform_source();
        }
        const auto [first, last] = readers.equal_range(reg);
        std::for_each(first, last,
                      [&](const auto& reader) { compute(*reader.second, hoisted_[*reader.second], ops); });
      }
    }
    block.ops = std::move(ops);
  }
}

isa::OperandText UniformValues::temporary() { return uniform_register(function_.add_tuple(File::kUniform)); }

isa::OperandText UniformValues::add_up(const Linear& linear, isa::OperandText sum,
                                       const isa::SourceLine& user, std::vector<Op>& ops) {
  const OpMaker make(function_.architecture(), user);
  const auto push = [&](std::string_view mnemonic, std::vector<isa::OperandText> sources) {
    sources.insert(sources.begin(), temporary());
    ops.push_back(make(mnemonic, sources));
    sum = sources.front();
  };
  const isa::OperandText constant = immediate(static_cast<std::int32_t>(linear.constant));
  if (linear.constant != 0 && sum.index == isa::kURZ) {
    push("UMOV", {constant});
  } else if (linear.constant != 0) {
    push("UIADD3", {sum, constant, uniform_register(isa::kURZ)});
  }
  for (const auto& [reg, factor] : linear.factors) {
    push("UIMAD", {uniform_register(copy_of(reg, user)), immediate(static_cast<std::int32_t>(factor)), sum});
  }
  return sum;
}

void UniformValues::compute(const Formula& formula, const Follower& result, std::vector<Op>& ops) {
  const OpMaker make(function_.architecture(), result.user);
  isa::OperandText sum = uniform_register(isa::kURZ);
  if (const std::optional<Formula::LookUp>& table = formula.look_up) {
    const isa::OperandText index = temporary();
    const isa::OperandText unbounded = add_up(table->index, sum, result.user, ops);
    ops.push_back(uniform_and(make, index, unbounded, table->bytes - sizeof(std::uint32_t)));
    sum = temporary();
    ops.push_back(make("ULDC", {sum,
                                {.kind = isa::OperandKind::kConstant,
                                 .value = table->offset,
                                 .bank = static_cast<std::uint16_t>(table->bank),
                                 .uniform = index.index}}));
  }
  sum = add_up(formula.linear, sum, result.user, ops);
  if (formula.mask != ~0U) {
    ops.push_back(uniform_and(make, uniform_register(result.reg), sum, formula.mask));
  } else {
    ops.back().rename([&](const Run& run) { return run.written ? result.reg : run.index; });
  }
}

}  // namespace fiber::compiler
