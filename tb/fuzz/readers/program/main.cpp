// libFuzzer's hooks. It leaves options with two dashes to us:
//   --reader=NAME  --seeds=FOLDER (to write them to)  --cpu-seconds=N
#include <fmt/core.h>

#include <array>
#include <csignal>
#include <ctime>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tb/fuzz/readers/mutate.hpp"

namespace {

std::unique_ptr<fiber::fuzz::Target> target;
std::vector<std::string> seeds;
std::array<std::uint64_t, 3> depths{};
std::uint64_t cpu_seconds = UINT64_MAX;

std::string option(char** arguments, std::string_view name) {
  for (; *arguments != nullptr; ++arguments) {
    if (std::string_view text = *arguments; fiber::consume(text, name)) return std::string(text);
  }
  return "";
}

/// Long ones are drawn less often, so that each takes about as much of the time.
const std::string& any_seed(fiber::fuzz::Random& random) {
  constexpr std::size_t kShortBytes = 500;
  while (true) {
    const std::string& seed = fiber::fuzz::any_of(seeds, random);
    if (fiber::fuzz::one_in(1 + seed.size() / kShortBytes, random)) return seed;
  }
}

/// libFuzzer's own limit is on the wall's clock, which says little on a busy host.
void stop(std::uint64_t spent) {
  fmt::print(stderr, "stat::cpu_seconds: {}\nstat::refused: {}\nstat::faulted: {}\nstat::passed: {}\n", spent,
             depths[0], depths[1], depths[2]);
  cpu_seconds = UINT64_MAX;
  std::raise(SIGUSR1);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** arguments) {
  target = fiber::fuzz::target_named(option(*arguments, "--reader="));
  seeds = target->seeds();
  cpu_seconds = fiber::parse_unsigned(option(*arguments, "--cpu-seconds=")).value_or(UINT64_MAX);
  if (const std::string folder = option(*arguments, "--seeds="); !folder.empty()) {
    unsigned index = 0;
    for (const std::string& seed : seeds) fiber::write_file(fmt::format("{}/seed-{}", folder, index++), seed);
  }
  return 0;
}

/// A Finding is not caught, so that libFuzzer saves its input.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  constexpr int kNotForTheCorpus = -1;
  const fiber::fuzz::Depth depth = target->attempt({data, size});
  ++depths[static_cast<std::size_t>(depth)];
  const auto spent = static_cast<std::uint64_t>(std::clock() / CLOCKS_PER_SEC);
  // Mutations of a refused input are refused too, and would crowd out the rest. They get the last quarter.
  const bool early = spent < cpu_seconds / 4 * 3;
  if (spent >= cpu_seconds) stop(spent);
  return depth == fiber::fuzz::Depth::kRefused && early ? kNotForTheCorpus : 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  fiber::fuzz::Random random(seed);
  // libFuzzer favours the descendants of the quickest seeds, and would starve the rest.
  constexpr unsigned kTurnsForASeed = 6;
  std::string input =
      fiber::fuzz::one_in(kTurnsForASeed, random) ? any_seed(random) : std::string(data, size);
  target->mutate(input, random);
  return input.copy(data, room);
}
