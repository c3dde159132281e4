// Runs the RTL of FIBER's units beside their models, and compares every output in every cycle.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hw/fiber/twin.hpp"
#include "tb/cosim/units.hpp"

namespace fiber::cosim {

/// An output on which the two differ, or an assertion of the RTL that failed.
struct Mismatch {
  unsigned instance = 0;
  Cycle cycle = 0;
  std::string signal;  ///< empty for an assertion
  std::uint64_t model = 0;
  std::uint64_t rtl = 0;
  std::string assertion;
};

struct UnitResult {
  std::string name;
  Cycle cycles_compared = 0;  ///< in each of its instances
  std::uint64_t mismatches = 0;
  std::vector<Mismatch> first_mismatches;
};

/// "arbiter 0, cycle 17: grant_o is 0x1 in the RTL and 0x5 in the model"
std::string describe(const UnitResult& unit, const Mismatch& mismatch);

class Lockstep final : public hw::TwinFactory {
 public:
  /// Builds or finds the twins of `units`, which may be only some of `rtl_units(config)`; only those can then
  /// be made. With a `vcd_path`, their waveforms go into that file.
  Lockstep(const config::Config& config, const std::vector<RtlUnit>& units, const std::string& vcd_path = {});
  ~Lockstep() override;

  std::unique_ptr<hw::Twin<hw::Selector>> make(hw::Selector contract, unsigned instance) override;
  std::unique_ptr<hw::Twin<hw::Arbiter>> make(hw::Arbiter contract, unsigned instance) override;
  std::unique_ptr<hw::Twin<hw::Crossbar>> make(hw::Crossbar contract, unsigned instance) override;
  std::unique_ptr<hw::Twin<hw::Staging>> make(hw::Staging contract, unsigned instance) override;
  std::unique_ptr<hw::Twin<hw::Bitmap>> make(hw::Bitmap contract, unsigned instance) override;
  std::unique_ptr<hw::Twin<hw::WeftScheduler>> make(hw::WeftScheduler contract, unsigned instance) override;

  /// Ends the last cycle, whose assertions are still due, and writes the waveforms. No twin follows after it.
  std::vector<UnitResult> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fiber::cosim
