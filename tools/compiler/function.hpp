// A kernel as a control-flow graph.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/exec/program.hpp"
#include "tools/compiler/bit_set.hpp"
#include "tools/compiler/op.hpp"

namespace fiber::compiler {

/// The wefts that alone can reach a block.
struct Role {
  unsigned first = 0;
  unsigned wefts = 0;
  isa::SourceLine source;
};

/// Only its last instruction can branch, exit or be a SETFIBERNUM.
struct Block {
  std::string label;  ///< may be empty
  std::vector<Op> ops;
  std::optional<Role> role;
  std::vector<unsigned> successors;
  std::vector<unsigned> predecessors;

  [[nodiscard]] bool ends_phase() const {
    return !ops.empty() && ops.back().op_class() == isa::OpClass::kSetFiberNum;
  }
};

/// Virtual registers that get consecutive, aligned physical ones.
struct Tuple {
  File file = File::kVector;
  Register first = 0;
  unsigned width = 1;
  std::optional<unsigned> original;  ///< where ptxas had it
  std::optional<unsigned> ceiling;   ///< the registers that a USETMAXREG leaves its weft, while it is live

  [[nodiscard]] unsigned alignment() const { return alignment_of(width); }
};

class Function {
 public:
  /// Subroutines are inlined, jump tables become compares and branches, and NOPs and code that cannot be
  /// reached are dropped. Registers are ptxas's, but for the virtual ones that those compares need.
  explicit Function(const exec::Program& program);

  /// In the order of the listing. Block 0 is the entry.
  std::vector<Block> blocks;

  [[nodiscard]] isa::Architecture architecture() const { return architecture_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] OpMaker maker_for(const Op& op) const { return {architecture_, op.text().source}; }

  /// Works out the edges anew.
  void connect();
  /// The blocks that paths from `starts` reach, those included, without leaving one that `stops`.
  [[nodiscard]] BitSet reach(const std::vector<unsigned>& starts,
                             const std::function<bool(unsigned)>& stops) const;

  Register add_tuple(File file, unsigned width = 1, std::optional<unsigned> original = {});
  /// Keeps the register's tuple below that physical register.
  void set_ceiling(Register reg, unsigned ceiling);
  [[nodiscard]] const std::vector<Tuple>& tuples() const { return tuples_; }
  [[nodiscard]] unsigned tuple_index(Register reg) const { return tuple_of_.at(reg - kFirstVirtual); }
  [[nodiscard]] File file_of(Register reg) const { return tuples_[tuple_index(reg)].file; }
  /// One more than the highest Register.
  [[nodiscard]] unsigned register_count() const {
    return kFirstVirtual + static_cast<unsigned>(tuple_of_.size());
  }

  /// The instructions that write each register. Valid until a block changes.
  [[nodiscard]] std::vector<std::vector<const Op*>> definitions() const;
  [[nodiscard]] std::vector<isa::Statement> statements() const;

 private:
  void inline_calls();
  [[nodiscard]] std::vector<unsigned> subroutine_of(unsigned caller) const;
  void inline_call(unsigned caller, unsigned serial);
  void drop_unreachable_blocks();

  isa::Architecture architecture_;
  Place place_;
  std::vector<Tuple> tuples_;
  std::vector<unsigned> tuple_of_;
};

/// Whether it can go to its label.
bool jumps(const Op& op);
/// Whether it can only be the last of a block.
bool ends_block(const Op& op);
/// Whether the instruction after it can run next.
bool falls_through(const Op& op);

}  // namespace fiber::compiler
