#pragma once

#include <map>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// New virtual registers that stand in for others, a tuple at a time.
class TupleCopies {
 public:
  explicit TupleCopies(Function& function) : function_(function) {}

  /// Copies the register's tuple, unless it has a copy.
  void add(Register reg) {
    const Tuple tuple = function_.tuples()[function_.tuple_index(reg)];
    if (!firsts_.contains(tuple.first))
      firsts_[tuple.first] = function_.add_tuple(tuple.file, tuple.width, tuple.original);
  }

  /// Its copy, or itself if it has none.
  [[nodiscard]] Register of(Register reg) const {
    const auto copy = firsts_.find(function_.tuples()[function_.tuple_index(reg)].first);
    return copy == firsts_.end() ? reg : copy->second + (reg - copy->first);
  }

  void rename(Op& op) const {
    op.rename([&](const Run& run) { return of(run.index); });
  }

 private:
  Function& function_;
  std::map<Register, Register> firsts_;
};

}  // namespace fiber::compiler
