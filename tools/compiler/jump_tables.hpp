#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// The tables of addresses, in a constant bank, that the BRX of a large `switch` chooses from. They would be
/// wrong once instructions have moved. So an entry serves only to name its case, and a search finds that.
class JumpTables {
 public:
  explicit JumpTables(const exec::Program& program);

  /// The blocks that stand for the BRX at `pc`. The last is empty, and for what follows it.
  std::vector<Block> branches_for(const Op& branch, std::size_t pc, Function& function) const;

 private:
  struct Case {
    std::int32_t entry = 0;
    std::string label;

    auto operator<=>(const Case&) const = default;
  };
  class Search;

  [[nodiscard]] std::vector<Case> cases_of(std::size_t pc) const;

  const exec::Program& program_;
  std::map<std::size_t, isa::OperandText> tables_;  ///< the constant that each BRX's register was loaded from
};

}  // namespace fiber::compiler
