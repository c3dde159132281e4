#include "tools/compiler/uniform_copies.hpp"

namespace fiber::compiler {

Register UniformCopies::value_of(Register source, const Op& user) {
  return function_.file_of(source) == File::kUniform ? source : copy_for({source, std::nullopt}, user);
}

Register UniformCopies::view_of(const Sum::Term& term, const Op& user) {
  return copy_for({term.reg, term.shift}, user);
}

Register UniformCopies::copy_for(const Key& key, const Op& user) {
  if (!copies_.contains(key)) copies_[key] = {function_.add_tuple(File::kUniform), user.text().source};
  return copies_[key].reg;
}

void UniformCopies::insert() {
  for (Block& block : function_.blocks) {
    std::vector<Op> ops;
    for (const Op& op : block.ops) {
      ops.push_back(op);
      for (const Register reg : op.writes()) {
        for (auto at = copies_.lower_bound({reg, std::nullopt});
             at != copies_.end() && at->first.first == reg; ++at) {
          compute(at->first, at->second, op, ops);
        }
      }
    }
    block.ops = std::move(ops);
  }
}

void UniformCopies::compute(const Key& key, const Copy& copy, const Op& definition, std::vector<Op>& ops) {
  const OpMaker make(function_.architecture(), copy.user);
  const auto [source, shift] = key;
  const isa::OperandText zero = uniform_register(isa::kURZ);
  const auto temporary = [&] { return uniform_register(function_.add_tuple(File::kUniform)); };
  isa::OperandText value = uniform_register(source);
  if (function_.file_of(source) == File::kVector) {
    value = shift ? temporary() : uniform_register(copy.reg);
    // Where a guarded definition is all there is, the other lanes hold nothing.
    ops.push_back(make("R2UR", {value, vector_register(source)},
                       definition.kills() ? definition.text().guard : std::nullopt));
    ops.back().set_kills(true);
    ops.back().require_uniform_source();
  }
  if (!shift) return;
  constexpr unsigned kRegisterBytesLog2 = 2;
  constexpr unsigned kAnd = 0xc0;
  const isa::OperandText registers = temporary();
  ops.push_back(*shift < kRegisterBytesLog2
                    ? make("USHF.R.U32.HI", {registers, zero, immediate(kRegisterBytesLog2 - *shift), value})
                    : make("USHF.L.U32", {registers, value, immediate(*shift - kRegisterBytesLog2), zero}));
  ops.push_back(make("ULOP3.LUT", {uniform_register(copy.reg), registers, immediate(kVectorRegisters - 4),
                                   zero, immediate(kAnd), uniform_predicate(isa::kPT, true)}));
}

}  // namespace fiber::compiler
