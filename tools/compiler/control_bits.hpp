// Computes all control bits of a kernel afresh, from its instructions alone. Registers are physical by now.
#pragma once

#include <vector>

#include "models/control/code.hpp"
#include "models/isa/listing.hpp"

namespace fiber::compiler {

/// What to do where two neighbours need more cycles between them than one stall count can give.
enum class LongStalls : std::uint8_t {
  kAddNop,
  kKeepInstructions  ///< a stall count of 0, which takes 45 cycles
};

/// Runs the three passes below, each in the file of its name. Throws InputError.
void assign_control_bits(const isa::Listing& listing, isa::KernelText& kernel, LongStalls long_stalls);

/// Sets scoreboards and wait masks, on instructions that have none. Stall counts guide its choices.
void assign_scoreboards(control::Code& code);

/// Sets stall counts and yield flags. Returns the cycles that each instruction needs, which may be more than
/// a stall count holds.
std::vector<unsigned> assign_stalls(control::Code& code);

/// Sets reuse flags, on instructions that have none.
void assign_reuse(control::Code& code);

inline constexpr unsigned kLongestStall = 15;
void set_stall(isa::Control& control, unsigned cycles);

}  // namespace fiber::compiler
