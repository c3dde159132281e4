// What the integer arithmetic of a function shows about its virtual registers, wherever they are read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tools/compiler/function.hpp"
#include "tools/compiler/known_bits.hpp"

namespace fiber::compiler {

/// A number as `constant` plus each term's register, shifted left.
struct Sum {
  struct Term {
    Register reg = 0;
    unsigned shift = 0;

    auto operator<=>(const Term&) const = default;
  };

  std::vector<Term> terms;
  std::uint32_t constant = 0;
};

/// Valid until a block of the function changes.
class KnownValues {
 public:
  explicit KnownValues(const Function& function);

  [[nodiscard]] KnownBits bits_of(const Sum::Term& term) const;
  /// An operand that is an address, a register or an immediate, with the constants that were added to its
  /// registers taken out.
  [[nodiscard]] Sum sum_of(const Op& reader, unsigned position) const;

  /// The constant that went into a term and cannot be taken out, as far as its definitions show one.
  [[nodiscard]] std::int64_t constant_within(const Sum::Term& term) const;

 private:
  struct Offset {
    Register base = 0;
    std::uint32_t constant = 0;

    bool operator==(const Offset&) const = default;
  };

  [[nodiscard]] std::optional<Offset> offset_of(Register reg, const Op& op) const;
  void propagate_bits();
  /// Returns whether less is known of the register now.
  bool merge_definition(Register reg, const Op& op);
  void note_local_constants(const Block& block);
  void note_offsets();
  void note_outliving(const Function& function);
  void add_term(Sum::Term term, Sum& sum) const;
  [[nodiscard]] std::int64_t constant_within(Register reg, std::vector<Register>& path) const;

  /// What an instruction reads of a register with many values, if its own block has set that to a constant.
  std::map<std::pair<const Op*, Register>, std::uint32_t> local_constants_;
  std::vector<std::vector<const Op*>> definitions_;
  std::map<Register, Offset> offsets_;  ///< registers that all their definitions make another plus a constant
  BitSet outliving_;  ///< those that are still live when the root of their chain of bases changes
  RegisterBits bits_;
};

}  // namespace fiber::compiler
