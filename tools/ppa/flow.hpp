// One unit through Yosys and OpenSTA.
#pragma once

#include <string>

#include "tb/cosim/units.hpp"
#include "tools/ppa/library.hpp"

namespace fiber::ppa {

/// The library's text, which the flow reads from the folder above its own.
inline constexpr const char* kMergedLiberty = "cells.lib";

/// The assumed toggles of each net in a cycle. The clock has two.
inline constexpr double kActivity = 0.1;

/// Of one instance, in the library's own process.
struct Measurement {
  std::string library;
  unsigned cells = 0;
  unsigned flip_flops = 0;
  double area_um2 = 0;
  double period_ps = 0;
  double energy_pj = 0;  ///< dynamic, in a cycle
  double leakage_mw = 0;

  bool operator==(const Measurement&) const = default;
};

/// The hash of the flow's code and the tools' versions: whatever decides a result besides the unit and the
/// library. Throws MissingProgram.
std::string describe_flow();

/// Works in `folder`, and leaves the scripts, netlists and logs there. The library's text must be in
/// `folder`/../cells.lib. Throws InputError if either tool fails, or gives no figure.
Measurement run_flow(const cosim::RtlUnit& unit, const Library& library, const std::string& folder);

}  // namespace fiber::ppa
