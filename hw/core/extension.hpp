// The points at which units beyond the baseline's attach to the SM.
#pragma once

#include <algorithm>
#include <span>

#include "hw/core/register_file.hpp"
#include "hw/core/weft_context.hpp"

namespace fiber::hw {

class TensorBuffers;

/// Where an issuing instruction's vector registers are.
struct IssueOperands {
  std::array<RegisterFile::Run, isa::kSourcePositions> sources{};  ///< those in this subpartition's banks
  RegisterFile::Run destination;
  std::span<const exec::StagedRegister> staged;  ///< the others, with their values
  unsigned staged_backlog = 0;                   ///< cycles until the last of those has been read

  /// For an instruction with only R operands.
  void place_in_window(unsigned window, const isa::Instruction& instruction) {
    const auto placed = [window](const isa::RegisterRun& run) {
      return RegisterFile::Run{static_cast<RegisterAddress>(window + run.index), run.width, true, run.reuse};
    };
    std::ranges::transform(instruction.sources, sources.begin(), placed);
    destination = placed(instruction.destination);
  }
};

/// This class is the baseline: every operand is in the weft's own window, and nothing else happens.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Before the schedulers pick.
  virtual void begin_cycle(Cycle /*now*/) {}

  /// The wefts of a subpartition whose next instruction still lacks a source.
  [[nodiscard]] virtual std::uint64_t lacking_sources(unsigned /*subpartition*/) const { return 0; }

  /// For the instruction that issues, before it runs.
  virtual void gather(const WeftContext& context, const isa::Instruction& instruction,
                      IssueOperands& operands) {
    operands.place_in_window(context.weft->window, instruction);
  }

  /// After it has run.
  virtual void issued(WeftContext& /*context*/, unsigned /*pc*/, const exec::Effects& /*effects*/,
                      Cycle /*now*/) {}

  /// The weft starts, or goes on after it was blocked.
  virtual void resumed(const WeftContext& /*context*/) {}

  /// Null if a warpgroup's products have no operands in shared registers.
  virtual TensorBuffers* tensor_buffers() { return nullptr; }

  /// The weft's oldest product is complete, in its whole warpgroup.
  virtual void product_completed(WeftContext& /*context*/, Cycle /*now*/) {}

  /// After every local read of the cycle is known.
  virtual void end_cycle(Cycle /*now*/) {}

  virtual void cta_ended() {}

  /// Whether it has work in the next cycle.
  [[nodiscard]] virtual bool busy() const { return false; }

  /// For the deadlock report.
  [[nodiscard]] const exec::BusyBitHistory& bit_history() const { return bit_history_; }

 protected:
  exec::BusyBitHistory bit_history_;
};

}  // namespace fiber::hw
