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
                 const Ports& ports);

  [[nodiscard]] std::uint64_t lacking_sources() const;
  void gather(const WeftContext& context, const isa::Instruction& instruction, IssueOperands& operands);
  void issued(const WeftContext& context, const isa::Instruction& instruction, const exec::Effects& effects);
  /// The weft has a new next instruction, or is no longer blocked.
  void look_ahead(const WeftContext& context);

  /// This cycle's request to the arbiter.
  [[nodiscard]] const Staging::Request& request() const { return state_.request; }
  void end_cycle(bool granted, const Crossbar::Delivery& delivery, bool every_cycle);

  [[nodiscard]] bool busy() const { return taken_ != 0 || !to_book_.empty() || staged_read_.data != nullptr; }

 private:
  /// An operand in the staging buffer. Its i-th register is in the i-th entry of `entries`.
  struct Staged {
    RegisterAddress address = 0;
    std::uint32_t entries = 0;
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
    const Lanes* data = nullptr;
  };

  [[nodiscard]] bool has_remote_source(const exec::Weft& weft, unsigned pc) const;
  [[nodiscard]] std::optional<unsigned> next_to_book(const WeftState& state) const;
  void step_selector();
  void read_out(const Booking& booking, IssueOperands& operands);
  Booking plan_booking(const WeftState& state, Staging::In& in) const;
  void commit_booking(WeftState& state, Booking booking, const Staging::In& in, std::uint32_t booked);
  void make_room(const WeftState& booker);
  void hold(const Staged& operand);
  void drop(Staged& operand);
  void drop_entry(unsigned entry);

  unsigned home_;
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
  std::uint32_t taken_ = 0;
  std::uint32_t unheld_ = 0;
  Ring<Read> reads_;
  Read staged_read_;  ///< last cycle's, now on its way through the selector
  std::vector<exec::StagedRegister> gathered_;
};

}  // namespace fiber::hw
