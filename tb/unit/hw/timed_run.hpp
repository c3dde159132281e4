// Runs a few lines of assembly on the timed SM.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hw/simulate.hpp"

namespace fiber::hw::test {

/// `code` is the body of a kernel of 128 registers and 16 KiB of shared memory, from line 1 of "test.fasm".
/// Its one parameter is the address of a buffer whose word i holds i.
struct Kernel {
  std::string code;
  unsigned threads = kLanes;
  std::string config = "h100";
  std::vector<std::string> settings;
  unsigned ctas = 1;
};

struct Outcome : SimulationResult {
  std::vector<std::uint32_t> words;
};

config::Config config_of(const Kernel& kernel);
exec::Grid grid_of(const Kernel& kernel);
std::vector<std::uint32_t> words_of(const exec::Grid& grid);
Outcome run(const Kernel& kernel, const SimulationOptions& options = {});

/// The message of the error, which must have that status, that the run ends with.
std::string failure_of(const Kernel& kernel, ExitStatus status, const SimulationOptions& options = {});

std::string repeat(const std::string& code, unsigned times);

/// The cycles that one more `body` costs in the steady state, when it is repeated after `kernel.code`.
double cycles_each(const Kernel& kernel, const std::string& body);

/// Sets R2 and R3 to the buffer's address, R4 to the thread's id and R6 and R7 to the address of its word.
std::string addresses();

}  // namespace fiber::hw::test
