// Puts generated programs through the compiler, the model and its checks (docs/fuzzing.md).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tb/fuzz/plan.hpp"

namespace fiber::fuzz {

/// What came of removing, one at a time, the waits or the sets of compiled listings.
struct Removals {
  unsigned needed = 0;
  unsigned caught = 0;      ///< of the needed
  unsigned only_wrong = 0;  ///< of the needed: no order has a race or a deadlock, and the output is wrong
  unsigned not_needed = 0;
  unsigned reported = 0;  ///< of those not needed, as a lost set
  unsigned never_run = 0;
};

struct Failure {
  std::uint64_t seed = 0;
  std::string cause;
};

struct Findings {
  unsigned programs = 0;
  Removals waits;
  Removals sets;
  std::vector<Failure> failures;  ///< the first of each program that has any
};

/// Runs the plan's compiled kernel with and without time, and then without each of its waits and sets.
void judge(const Plan& plan, const isa::Listing& compiled, Findings& findings);

/// Compiles and judges them, with one call of nvcc for each architecture. Throws MissingProgram.
void try_programs(std::span<const Plan> plans, Findings& findings);

/// Writes kernel.cu and a launch.toml with its input and expected output. Returns the options that give
/// `fiber run` the plan's machine.
std::string save_case(const Plan& plan, const std::string& folder);

}  // namespace fiber::fuzz
