#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tb/cosim/lockstep.hpp"
#include "tools/cli/machine.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

inline constexpr const char* kDefaultCosimConfig = "a100-fiber";

struct CosimOptions {
  std::string unit;  ///< empty: all
  MachineOptions machine;
  std::vector<std::string> rtl;  ///< each UNIT=FILE
  std::uint64_t seed = 1;
  std::uint64_t cycles = 100'000;
  std::string vcd_file;
};

report::Report cosim_command(const CosimOptions& options, FileUses& files);

/// A line for each of the unit's first mismatches.
std::vector<std::string> mismatch_lines(const cosim::UnitResult& unit);

/// A line with the shell command `fiber WORDS...`, on the same machine and RTL, that writes waveforms.
std::string replay_line(std::vector<std::string> words, const MachineOptions& machine,
                        const std::vector<std::string>& rtl);

}  // namespace fiber::cli
