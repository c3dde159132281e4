// Where in a kernel its warps spent their cycles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hw/stats.hpp"
#include "models/isa/listing.hpp"
#include "tools/report/json.hpp"

namespace fiber::report {

/// By instruction; empty unless they were asked for.
using LiveRegisters = std::vector<std::optional<unsigned>>;

/// The reasons that are not 0.
Json json_of(const hw::StallCounts& stalls);

/// An entry for each instruction that a warp reached, in the kernel's order.
Json instruction_stalls_json(const isa::KernelText& kernel, const hw::Stats& stats,
                             const LiveRegisters& live);

/// Their mean and their most, over the instructions that were issued.
std::string live_registers_text(const hw::Stats& stats, const LiveRegisters& live);

/// The few instructions at which warps waited longest.
std::string instruction_stalls_text(const isa::KernelText& kernel, const hw::Stats& stats);

}  // namespace fiber::report
