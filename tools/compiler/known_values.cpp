#include "tools/compiler/known_values.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "tools/compiler/liveness.hpp"

namespace fiber::compiler {
namespace {

using isa::OperandKind;

unsigned scale_of(const isa::OperandText& address) {
  for (const std::string& suffix : address.suffixes) {
    if (suffix.starts_with('X')) return std::countr_zero(std::stoul(suffix.substr(1)));
  }
  return 0;
}

}  // namespace

KnownValues::KnownValues(const Function& function)
    : definitions_(function.definitions()),
      outliving_(function.register_count()),
      bits_(function.register_count()) {
  for (Register reg = 0; reg < bits_.size(); ++reg) {
    if (definitions_[reg].empty()) bits_[reg] = KnownBits{};
  }
  propagate_bits();
  for (const Block& block : function.blocks) note_local_constants(block);
  note_offsets();
  note_outliving(function);
}

void KnownValues::propagate_bits() {
  std::vector<std::vector<Register>> made_of(bits_.size());
  std::set<Register> pending;
  for (Register reg = kFirstVirtual; reg < bits_.size(); ++reg) {
    pending.insert(pending.end(), reg);
    for (const Op* op : definitions_[reg]) {
      for (const Register source : op->reads()) made_of[source].push_back(reg);
    }
  }
  while (!pending.empty()) {
    const Register reg = pending.extract(pending.begin()).value();
    bool changed = false;
    for (const Op* op : definitions_[reg]) changed |= merge_definition(reg, *op);
    if (changed) pending.insert(made_of[reg].begin(), made_of[reg].end());
  }
}

std::optional<KnownValues::Offset> KnownValues::offset_of(Register reg, const Op& op) const {
  std::uint32_t constant = 0;
  Operands variables;
  for (const isa::OperandText* addend : addends_of(op, reg)) {
    const KnownBits bits = operand_bits(*addend, bits_).value_or(KnownBits{});
    if (bits.constant()) {
      constant += bits.value;
    } else {
      variables.push_back(addend);
    }
  }
  if (variables.size() != 1 || !is_register(*variables[0]) || variables[0]->negate) return std::nullopt;
  // Registers that are made only of one another have no bits, so no chain of bases is a circle.
  if (!bits_[variables[0]->index]) return std::nullopt;
  return Offset{variables[0]->index, constant};
}

void KnownValues::note_offsets() {
  for (Register reg = kFirstVirtual; reg < definitions_.size(); ++reg) {
    if (definitions_[reg].empty()) continue;
    // ptxas may compute the same sum again on some paths.
    const std::optional<Offset> offset = offset_of(reg, *definitions_[reg].front());
    const auto agrees = [&](const Op* op) { return offset_of(reg, *op) == offset; };
    if (offset && std::ranges::all_of(definitions_[reg], agrees)) offsets_[reg] = *offset;
  }
}

void KnownValues::note_outliving(const Function& function) {
  std::vector<std::vector<Register>> based_on(definitions_.size());
  for (const auto& [reg, offset] : offsets_) {
    for (Register at = reg; offsets_.contains(at);) based_on[at = offsets_[at].base].push_back(reg);
  }
  const Liveness liveness(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    BitSet live = liveness.out[b];
    std::for_each(function.blocks[b].ops.rbegin(), function.blocks[b].ops.rend(), [&](const Op& op) {
      for (const Register base : op.writes()) {
        for (const Register reg : based_on[base]) {
          if (live.contains(reg) && !offsets_.contains(base)) outliving_.insert(reg);
        }
      }
      step_back(op, live);
    });
  }
}

bool KnownValues::merge_definition(Register reg, const Op& op) {
  std::optional<KnownBits> bits = result_bits(op, reg, bits_);
  if (!bits) return false;
  if (bits_[reg]) bits = either(*bits, *bits_[reg]);
  return std::exchange(bits_[reg], bits) != bits;
}

void KnownValues::note_local_constants(const Block& block) {
  std::map<Register, std::uint32_t> constants;
  for (const Op& op : block.ops) {
    for (const Register reg : op.reads()) {
      if (constants.contains(reg)) local_constants_[{&op, reg}] = constants[reg];
    }
    for (const Register reg : op.writes()) {
      const KnownBits bits = op.kills() ? result_bits(op, reg, bits_).value_or(KnownBits{}) : KnownBits{};
      constants.erase(reg);
      if (bits.constant()) constants[reg] = bits.value;
    }
  }
}

KnownBits KnownValues::bits_of(const Sum::Term& term) const {
  return bits_[term.reg].value_or(KnownBits{}) * exactly(1U << term.shift);
}

std::int64_t KnownValues::constant_within(const Sum::Term& term) const {
  std::vector<Register> path;
  return constant_within(term.reg, path) * (1 << term.shift);
}

std::int64_t KnownValues::constant_within(Register reg, std::vector<Register>& path) const {
  constexpr std::size_t kDeepest = 6;
  if (path.size() == kDeepest || std::ranges::count(path, reg) != 0) return 0;
  path.push_back(reg);
  // Of a loop's induction variable, this takes the first value and not the step.
  std::int64_t largest = 0;
  for (const Op* op : definitions_[reg]) {
    std::int64_t total = 0;
    for (const isa::OperandText* addend : unscaled_inputs_of(*op, reg)) {
      const KnownBits bits = operand_bits(*addend, bits_).value_or(KnownBits{});
      if (bits.constant()) {
        total += static_cast<std::int32_t>(bits.value);
      } else if (is_register(*addend) && !addend->negate) {
        total += constant_within(addend->index, path);
      }
    }
    largest = std::max(largest, total);
  }
  path.pop_back();
  return largest;
}

Sum KnownValues::sum_of(const Op& reader, unsigned position) const {
  const isa::OperandText& operand = reader.operand(position);
  Sum sum{.constant = static_cast<std::uint32_t>(operand.value)};
  const auto add = [&](Register reg, unsigned shift) {
    if (const auto local = local_constants_.find({&reader, reg}); local != local_constants_.end()) {
      sum.constant += local->second << shift;
    } else if (reg >= kFirstVirtual) {
      add_term({reg, shift}, sum);
    }
  };
  if (operand.kind != OperandKind::kInteger) add(operand.index, scale_of(operand));
  if (operand.uniform) add(*operand.uniform, 0);
  return sum;
}

void KnownValues::add_term(Sum::Term term, Sum& sum) const {
  if (const KnownBits bits = bits_of(term); bits.constant()) {
    sum.constant += bits.value;
    return;
  }
  // The root must still have the value that went into each sum on the way.
  Sum::Term root = term;
  std::uint32_t constant = 0;
  while (offsets_.contains(root.reg) && !outliving_.contains(root.reg)) {
    constant += offsets_.at(root.reg).constant;
    root.reg = offsets_.at(root.reg).base;
  }
  const bool usable = !offsets_.contains(root.reg) && definitions_[root.reg].size() == 1;
  sum.terms.push_back(usable ? root : term);
  if (usable) sum.constant += constant << term.shift;
}

}  // namespace fiber::compiler
