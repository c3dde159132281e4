// Loads and stores for the tensors that are in shared memory.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "tools/compiler/pool_fallback.hpp"

namespace fiber::compiler {

/// An address is a vector register for the lane, a uniform one for the run-time subscripts, and a constant.
class SharedAccesses {
 public:
  SharedAccesses(Function& function, const Pool& pool, UniformValues& uniforms);

  /// Adds what stands for one of the pool's reads or writes to `ops`, which are on their way to be its block.
  /// They must come in the pool's order.
  void lower(const Access& access, std::vector<Op>& ops);

  /// Computes the lanes' addresses on the ways into the loops that use them.
  void insert();

 private:
  /// A block, or the blocks of a loop and any that lie between them.
  struct Region {
    unsigned first = 0;
    unsigned end = 0;
    bool loops = false;

    auto operator<=>(const Region&) const = default;
  };
  struct LaneAddress {
    Register reg = 0;
    isa::SourceLine user;
  };
  struct UniformOffset {
    Formula formula;
    const Access* user = nullptr;
    Register reg = 0;
  };

  void load(const Access& access, std::vector<Op>& ops);
  void store(const Access& access, std::vector<Op>& ops);
  [[nodiscard]] std::span<const Access> stores_with(const Access& access) const;
  [[nodiscard]] bool are_in_place(std::span<const Access> stores) const;
  void gather(const Op& store, Register word, std::vector<Op>& ops) const;
  void push(const Access& access, unsigned word, Register data, unsigned width, std::vector<Op>& ops);
  Register uniform_offset(const Formula& offset, const Access& access, std::vector<Op>& ops);
  [[nodiscard]] bool changes(Register reg, const Access& from, const Access& to) const;
  [[nodiscard]] Region region_of(unsigned b) const;
  Register lane_address(const Access& access, std::vector<Op>& ops);
  std::vector<Op> computing(const LaneAddress& address, unsigned width);

  Function& function_;
  const Pool& pool_;
  UniformValues& uniforms_;
  std::vector<unsigned> readers_;                                      ///< of each register
  std::map<std::pair<Region, unsigned>, LaneAddress> lane_addresses_;  ///< by the tensors' width too
  UniformOffset last_offset_;
  Register gathered_ = 0;  ///< the words so far of a wide store
};

}  // namespace fiber::compiler
