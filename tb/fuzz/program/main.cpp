// The program behind scripts/fuzz-compiler.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "models/base/error.hpp"
#include "models/base/text.hpp"
#include "tb/fuzz/trial.hpp"

namespace fiber::fuzz {
namespace {

/// Enough to hide the time that nvcc takes to start.
constexpr std::uint64_t kProgramsPerBatch = 100;

std::uint64_t number_at(const std::vector<std::string>& arguments, std::size_t position,
                        std::uint64_t absent) {
  if (position >= arguments.size()) return absent;
  if (const auto number = parse_unsigned(arguments[position]); number && arguments.size() <= 3)
    return *number;
  throw InputError({}, "usage: scripts/fuzz-compiler [PROGRAMS [FIRST_SEED [FOLDER]]]");
}

void print_row(const char* name, const Removals& removals) {
  fmt::print("{:8}{:8}{:8}{:12}{:12}{:10}{:11}\n", name, removals.needed, removals.caught,
             removals.only_wrong, removals.not_needed, removals.reported, removals.never_run);
}

void print(const Findings& findings) {
  for (const Failure& failure : findings.failures) {
    fmt::print("seed {0}: {1}\n  replay: scripts/fuzz-compiler 1 {0} build/fuzz\n", failure.seed,
               failure.cause);
  }
  fmt::print("{} programs, {} failed\n", findings.programs, findings.failures.size());
  fmt::print("removed   needed  caught  only wrong  not needed  reported  never run\n");
  print_row("waits", findings.waits);
  print_row("sets", findings.sets);
}

ExitStatus fuzz(const std::vector<std::string>& arguments) {
  const std::uint64_t programs = number_at(arguments, 0, 100);
  const std::uint64_t first_seed = number_at(arguments, 1, 0);
  Findings findings;
  while (findings.programs < programs) {
    std::vector<Plan> plans;
    for (std::uint64_t i = findings.programs; i < programs && plans.size() < kProgramsPerBatch; ++i) {
      plans.push_back(draw_plan(first_seed + i));
      if (arguments.size() < 3) continue;
      const std::string folder = fmt::format("{}/{}", arguments[2], first_seed + i);
      fmt::print("build/fiber run {}/launch.toml --check {}\n", folder, save_case(plans.back(), folder));
    }
    try_programs(plans, findings);
    fmt::print(stderr, "{} of {} done, {} failed\n", findings.programs, programs, findings.failures.size());
  }
  print(findings);
  return findings.failures.empty() ? ExitStatus::kOk : ExitStatus::kCheckFailed;
}

}  // namespace
}  // namespace fiber::fuzz

int main(int argc, char** argv) {
  try {
    return static_cast<int>(fiber::fuzz::fuzz({argv + 1, argv + argc}));
  } catch (const fiber::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(error.status());
  }
}
