#include "tools/compiler/homes.hpp"

#include <algorithm>

#include "models/base/rounding.hpp"
#include "tools/compiler/window_layout.hpp"

namespace fiber::compiler {
namespace {

using isa::OperandKind;
using isa::OperandText;

constexpr unsigned kSlotBytes = 4;

unsigned registers_per_weft(const Home& home) {
  return round_up(static_cast<unsigned>(home.values.size()), kWindowGranule);
}

/// The way to one weft's slots, and the moves between them and registers of any file.
class HomeAccess {
 public:
  HomeAccess(const Home& home, Function& function, const OpMaker& make)
      : home_(home), function_(function), make_(make) {
    if (home.per_fiber()) find_guard();
    if (home.place.registers != 0) {
      set_view();
    } else {
      find_address();
    }
  }

  void save(unsigned slot) {
    const OperandText word = as_word(home_.values[slot]);
    ops_.push_back(home_.place.registers != 0 ? make_("MOV", {shared_register(slot), word}, guard_)
                                              : make_("STS", {address_of(slot), word}, guard_));
  }

  void restore(unsigned slot) {
    const Register reg = home_.values[slot];
    const OperandText word =
        function_.file_of(reg) == File::kVector ? vector_register(reg) : fresh(File::kVector);
    if (guard_) add("MOV", {word, kZero});
    ops_.push_back(home_.place.registers != 0 ? make_("MOV", {word, shared_register(slot)}, guard_)
                                              : make_("LDS", {word, address_of(slot)}, guard_));
    from_word(reg, word);
  }

  std::vector<Op> take() { return std::move(ops_); }

 private:
  inline static const OperandText kZero = vector_register(isa::kRZ);
  inline static const OperandText kUniformZero = uniform_register(isa::kURZ);
  inline static const OperandText kTrue = predicate(isa::kPT);
  inline static const OperandText kUniformTrue = uniform_predicate(isa::kPT);

  void add(std::string_view mnemonic, std::vector<OperandText> operands) {
    ops_.push_back(make_(mnemonic, std::move(operands)));
  }

  /// Adds an instruction with a new register for its first operand.
  OperandText compute(File file, std::string_view mnemonic, std::vector<OperandText> sources) {
    sources.insert(sources.begin(), fresh(file));
    add(mnemonic, sources);
    return sources.front();
  }

  OperandText fresh(File file) {
    const Register reg = function_.add_tuple(file);
    return file == File::kVector    ? vector_register(reg)
           : file == File::kUniform ? uniform_register(reg)
                                    : predicate(reg);
  }

  OperandText uniform_and(const OperandText& value, unsigned mask) {
    return compute(
        File::kUniform, "ULOP3.LUT",
        {value, immediate(mask), kUniformZero, immediate(kTableOfAnd), uniform_predicate(isa::kPT, true)});
  }

  void find_guard() {
    const OperandText id = compute(File::kVector, "S2R", {name_operand("SR_FIBERID")});
    index_ = compute(File::kVector, "IADD3",
                     {id, immediate(-std::int64_t{home_.place.first_weft} * kLanes), kZero});
    guard_ = compute(File::kPredicate, "ISETP.LT.U32.AND",
                     {kTrue, index_, immediate(std::int64_t{home_.place.wefts} * kLanes), kTrue});
  }

  void set_view() {
    const unsigned size = registers_per_weft(home_);
    const std::int64_t base =
        home_.place.first - std::int64_t{home_.place.first_weft / kSubpartitions} * size;
    const OperandText weft = compute(File::kUniform, "S2UR", {name_operand("SR_WEFTID")});
    const OperandText row = compute(File::kUniform, "USHF.R.U32.HI", {kUniformZero, immediate(2), weft});
    OperandText view = compute(File::kUniform, "UMOV", {immediate(base)});
    view = compute(File::kUniform, "UIMAD", {row, immediate(size), view});
    // Views wrap round, which leaves of the weft's id only its subpartition.
    view = compute(File::kUniform, "UIMAD", {weft, immediate(kRegistersPerSubpartition), view});
    add("SETVIEW", {uniform_and(view, kVectorRegisters - 1)});
  }

  void find_address() {
    const OperandText constant{.kind = OperandKind::kConstant, .value = isa::kAddedSharedConstant};
    address_ = {.kind = OperandKind::kAddress, .uniform = compute(File::kUniform, "ULDC", {constant}).index};
    if (home_.per_fiber())
      address_.index = compute(File::kVector, "SHF.L.U32", {index_, immediate(2), kZero}).index;
  }

  [[nodiscard]] OperandText address_of(unsigned slot) const {
    OperandText address = address_;
    address.value = home_.offset + slot * kSlotBytes * std::max(1U, home_.place.wefts * kLanes);
    return address;
  }

  OperandText as_word(Register reg) {
    const auto moved = [&](const OperandText& uniform) { return compute(File::kVector, "MOV", {uniform}); };
    switch (function_.file_of(reg)) {
      case File::kVector: return vector_register(reg);
      case File::kUniform: return moved(uniform_register(reg));
      case File::kPredicate:
        return compute(File::kVector, "SEL", {kZero, immediate(1), predicate(reg, true)});
      default:
        return moved(
            compute(File::kUniform, "USEL", {kUniformZero, immediate(1), uniform_predicate(reg, true)}));
    }
  }

  void from_word(Register reg, const OperandText& word) {
    switch (function_.file_of(reg)) {
      case File::kVector: return;
      case File::kUniform: return add("R2UR", {uniform_register(reg), word});
      case File::kPredicate: return add("ISETP.NE.AND", {predicate(reg), kTrue, word, kZero, kTrue});
      default:
        add("UISETP.NE.AND", {uniform_predicate(reg), kUniformTrue, compute(File::kUniform, "R2UR", {word}),
                              kUniformZero, kUniformTrue});
    }
  }

  const Home& home_;
  Function& function_;
  const OpMaker& make_;
  std::vector<Op> ops_;
  OperandText index_;  ///< of the fiber, among those with slots
  std::optional<OperandText> guard_;
  OperandText address_;
};

std::vector<Op> move_slots(const Home& home, const BitSet& wanted, Function& function, const OpMaker& make,
                           void (HomeAccess::*move)(unsigned)) {
  if (std::ranges::none_of(home.values, [&](Register reg) { return wanted.contains(reg); })) return {};
  HomeAccess access(home, function, make);
  for (unsigned slot = 0; slot < home.values.size(); ++slot) {
    if (wanted.contains(home.values[slot])) (access.*move)(slot);
  }
  return access.take();
}

}  // namespace

unsigned Home::registers() const {
  const unsigned end = divide_rounding_up(place.first_weft + place.wefts, kSubpartitions);
  return (end - place.first_weft / kSubpartitions) * registers_per_weft(*this);
}

unsigned Home::shared_bytes() const {
  return static_cast<unsigned>(values.size()) * kSlotBytes * std::max(1U, place.wefts * kLanes);
}

std::vector<Op> save_to(const Home& home, const BitSet& wanted, Function& function, const OpMaker& make) {
  return move_slots(home, wanted, function, make, &HomeAccess::save);
}

std::vector<Op> restore_from(const Home& home, const BitSet& wanted, Function& function,
                             const OpMaker& make) {
  return move_slots(home, wanted, function, make, &HomeAccess::restore);
}

}  // namespace fiber::compiler
