#pragma once

#include <optional>
#include <vector>

#include "hw/core/extension.hpp"
#include "hw/fiber/staging.hpp"
#include "hw/port.hpp"

namespace fiber::hw {

/// One subpartition's control of its selector and staging buffer: it books the remote sources of the
/// instructions that its wefts are about to issue, holds those back until the sources are in, and then reads
/// them out.
class RemoteOperands {
 public:
  struct Ports {
    PortOf<Selector>* selector = nullptr;
    PortOf<Staging>* staging = nullptr;
    PortOf<StagingModel::State>* staging_state = nullptr;
  };

  RemoteOperands(unsigned home, const config::Config& config, const exec::Machine& machine,
                 const Ports& ports, bool every_cycle);

  [[nodiscard]] std::uint64_t lacking_sources() const;
  void gather(const WeftContext& context, const isa::Instruction& instruction, IssueOperands& operands);
  void issued(const WeftContext& context, const isa::Instruction& instruction, const exec::Effects& effects);
  /// The weft has a new next instruction, or is no longer blocked.
  void look_ahead(const WeftContext& context);

  /// This cycle's request to the router.
  [[nodiscard]] const Staging::Request& request() const { return state_.request; }
  void end_cycle(bool taken, const Crossbar::Delivery& delivery);

  [[nodiscard]] bool busy() const { return holds_anything() || !to_book_.empty() || use_staged_ != 0; }

 private:
  /// An operand in the staging buffer. Its registers get their entries one by one, as they are requested.
  struct Staged {
    RegisterAddress address = 0;
    std::uint8_t width = 0;
    std::uint8_t placed = 0;
    std::array<std::uint8_t, Staging::kLongestRun> entry_of{};
    std::uint32_t entries = 0;  ///< the same, as a mask

    [[nodiscard]] bool is_placed() const { return placed == width; }
  };
  using Sources = std::array<Staged, isa::kSourcePositions>;
  struct Booking {
    unsigned pc = 0;
    Sources sources{};
  };
  struct WeftState {
    const WeftContext* context = nullptr;
    Ring<Booking> bookings;
    Sources kept{};  ///< by .reuse
  };
  struct Read {
    std::uint8_t entry = 0;
    std::uint8_t position = 0;
  };

  [[nodiscard]] bool has_remote_source(const exec::Weft& weft, unsigned pc) const;
  [[nodiscard]] std::optional<unsigned> next_to_book(const WeftState& state) const;
  void step_selector();
  void read_out(const Booking& booking, IssueOperands& operands);
  void plan_booking(const WeftState& state, Staging::In& in) const;
  void commit_booking(WeftState& state, const Staging::In& in);
  void place(unsigned entry);
  void make_room();
  void read_and_release(Staging::In& in);
  [[nodiscard]] bool holds_anything() const { return in_use_ != 0 || fetcher_ != nullptr; }
  void hold(const Staged& operand);
  void drop(Staged& operand);
  void drop_entry(unsigned entry);

  unsigned home_;
  bool every_cycle_;  ///< its units are stepped when they have nothing to do, too
  const exec::Machine& machine_;
  const exec::Program& program_;
  Ports ports_;
  /// By pc. Bit k: the instruction k further on has a V source, and is within reach of the look-ahead.
  std::vector<std::uint16_t> shared_sources_ahead_;

  std::array<WeftState, kMaxWeftsPerSubpartition> wefts_;
  std::uint64_t needs_staged_ = 0;  ///< wefts whose next instruction has a remote source
  Ring<unsigned> to_book_;          ///< slots, in the order in which they came to need a booking
  std::uint64_t in_to_book_ = 0;
  std::optional<unsigned> looked_up_pc_;  ///< what this cycle's early look-up is for

  Selector::In selector_in_;
  Selector::Out selector_out_;
  bool selector_stepped_ = false;

  Staging::Out state_;
  std::vector<Lanes> values_;  ///< by entry, as the crossbar delivered them
  std::vector<unsigned> holders_;
  WeftState* fetcher_ = nullptr;  ///< whose booking staging holds
  Ring<unsigned> unplaced_;       ///< the position of each register of that booking that has no entry yet
  std::uint32_t in_use_ = 0;
  std::uint32_t unheld_ = 0;
  Ring<Read> reads_;
  std::uint8_t use_staged_ = 0;  ///< where last cycle's read goes, now on its way through the selector
  std::vector<exec::StagedRegister> gathered_;
};

}  // namespace fiber::hw
