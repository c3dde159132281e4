#pragma once

#include <map>
#include <utility>

#include "tools/compiler/function.hpp"
#include "tools/compiler/known_values.hpp"

namespace fiber::compiler {

/// Uniform registers that follow other registers. Each is computed wherever its source is, and so outside any
/// loop in which the source does not change.
class UniformCopies {
 public:
  explicit UniformCopies(Function& function) : function_(function) {}

  /// The register's value, for `user`.
  Register value_of(Register source, const Op& user);
  /// The view for a term of a pool address in bytes: its whole groups of four registers, modulo the SM's.
  Register view_of(const Sum::Term& term, const Op& user);

  /// Adds the instructions that compute all of them.
  void insert();

 private:
  struct Copy {
    Register reg = 0;
    isa::SourceLine user;
  };
  using Key = std::pair<Register, std::optional<unsigned>>;  ///< the source, and a view's shift

  Register copy_for(const Key& key, const Op& user);
  void compute(const Key& key, const Copy& copy, const Op& definition, std::vector<Op>& ops);

  Function& function_;
  std::map<Key, Copy> copies_;
};

}  // namespace fiber::compiler
