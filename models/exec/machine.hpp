// The architectural state of one SM, and the rules on it that hold with or without time.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "models/base/lanes.hpp"
#include "models/exec/effects.hpp"
#include "models/exec/grid.hpp"

namespace fiber::exec {

/// 32 fibers in lockstep: a warp, on a baseline SM.
struct Weft {
  unsigned id = 0;  ///< in its CTA
  unsigned subpartition = 0;
  unsigned pc = 0;  ///< index of the next instruction
  unsigned window = 0;
  unsigned view = 0;
  bool live = false;    ///< neither parked nor exited
  LaneMask active = 0;  ///< the lanes that are at `pc`
  std::array<LaneMask, 8> predicates{};
  std::array<std::uint32_t, 64> uniform{};
};

/// Where one of a CTA's wefts sits at launch.
struct Placement {
  unsigned subpartition = 0;
  unsigned window = 0;
};

struct Cta {
  Dim3 index;
  /// A FIBER kernel has room for every weft that SETFIBERNUM may wake. Never resized while it runs.
  std::vector<Weft> wefts;
  std::vector<std::uint8_t> shared;
  unsigned live_wefts = 0;
};

/// A register of another subpartition, as it was when the crossbar fetched it.
struct StagedRegister {
  unsigned address = 0;
  const Lanes* value = nullptr;
};

class Machine {
 public:
  /// Throws InputError if one CTA of the grid cannot fit any SM.
  explicit Machine(Grid& grid);

  [[nodiscard]] unsigned wefts_per_cta() const;
  /// Vector registers that a launch gives each weft.
  [[nodiscard]] unsigned registers_per_weft() const;
  /// Shared memory that a CTA takes from its SM, the system's reserve included.
  [[nodiscard]] unsigned shared_bytes_per_cta() const;

  /// Starts CTA number `linear_index` of the grid, with weft i at `placements[i]`.
  [[nodiscard]] std::unique_ptr<Cta> launch(std::uint64_t linear_index, std::span<const Placement> placements);

  /// Runs the weft's next instruction and moves it on. Registers, predicates and memory change at once; the
  /// rest is left in `effects`. A V source is taken from `staged` if it is there. `now` is what the clock
  /// registers read. Throws KernelFault.
  void execute(Cta& cta, Weft& weft, Effects& effects, Cycle now, std::span<const StagedRegister> staged = {});

  /// Completes a SETFIBERNUM: wefts below `fibers` / 32 go on at `pc`, and the rest are parked.
  void set_fiber_count(Cta& cta, unsigned fibers, unsigned pc);

  [[nodiscard]] const Lanes& vector_register(unsigned address) const { return registers_[address]; }
  [[nodiscard]] Grid& grid() const { return grid_; }

 private:
  Grid& grid_;
  std::vector<Lanes> registers_;
};

/// Lets an asynchronous copy land in shared memory.
void complete(const AsyncCopy& copy, Cta& cta);

}  // namespace fiber::exec
