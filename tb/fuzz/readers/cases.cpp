#include "tb/fuzz/readers/cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "hw/energy.hpp"
#include "hw/simulate.hpp"
#include "models/base/files.hpp"
#include "models/base/split_mix.hpp"
#include "models/check/checker.hpp"
#include "models/config/load.hpp"
#include "models/exec/functional.hpp"
#include "models/launch/inputs.hpp"
#include "models/launch/outputs.hpp"

namespace fiber::fuzz {
namespace {

constexpr std::uint64_t kLargestSeedListing = 70'000;
constexpr std::uint64_t kMostMemory = kMebibyte;
constexpr unsigned kLargestStack = 2048;
constexpr unsigned kMostCtas = 3;
constexpr std::uint64_t kMostWeftInstructions = 1000;
constexpr Cycle kMostCycles = 6000;

bool is_small(const launch::Launch& launch) {
  std::uint64_t bytes = 0;
  for (const launch::Buffer& buffer : launch.buffers) bytes += buffer.bytes();
  return bytes <= kMostMemory;
}

const config::Config& bundled_config(const std::string& name) {
  static std::map<std::string, config::Config> loaded;
  if (!loaded.contains(name)) loaded[name] = config::load_config(name, kBundledConfigs);
  return loaded[name];
}

void run_timed(exec::Grid& grid, exec::ObserverFactory* checker, bool on_twin, bool busy_chip) {
  const config::Config& config = bundled_config(hw::default_config(
      {.architecture = grid.program.architecture, .uses_fiber = grid.program.uses_fiber || on_twin}));
  hw::SimulationOptions options{.max_cycles = kMostCycles, .outputs_wanted = false, .observers = checker};
  if (busy_chip && grid.ctas.count() == 1)
    options.busy_chip_sharers.assign(std::max<std::size_t>(grid.memory.buffers().size(), 1), 1);
  hw::estimate_energy(config, grid.program, hw::simulate(config, grid, options).stats);
}

}  // namespace

std::vector<Case> cases_in(const std::string& folder) {
  std::vector<Case> cases;
  for (const std::string& entry : names_in(FIBER_SOURCE_DIR "/" + folder)) {
    const std::string name = fmt::format("{}/{}", folder, entry);
    const std::string path = FIBER_SOURCE_DIR "/" + name;
    if (is_folder(path)) std::ranges::move(cases_in(name), std::back_inserter(cases));
    if (!entry.starts_with("launch") || !entry.ends_with(".toml")) continue;
    launch::Launch launch = launch::read_launch(path);
    if (launch.kernel.ends_with(".fasm") &&
        std::filesystem::file_size(launch.kernel) <= kLargestSeedListing && is_small(launch)) {
      cases.push_back({name, std::move(launch)});
    }
  }
  return cases;
}

const std::vector<Case>& small_cases() {
  static const std::vector<Case> kCases = [] {
    std::vector<Case> cases = cases_in("tb/fuzz/readers/seeds");
    std::ranges::move(cases_in("tb/unit"), std::back_inserter(cases));
    return cases;
  }();
  return kCases;
}

std::string input_of(const Case& from, std::string_view comment, const std::string& file) {
  return fmt::format("{} {}\n{}", comment, from.name, read_text_file(file));
}

std::pair<std::string, std::string> head_and_body(const std::string& input) {
  const std::size_t body = input.find('\n') + 1;
  return {input.substr(0, body), input.substr(body)};
}

const Case& case_of(const std::string& input) {
  const std::string head = head_and_body(input).first;
  const auto named = std::ranges::find_if(
      small_cases(), [&](const Case& one) { return head.ends_with(" " + one.name + "\n"); });
  return named == small_cases().end() ? small_cases().front() : *named;
}

std::string fresh_file(const std::string& path, const std::string& contents) {
  std::filesystem::remove(path);
  write_file(path, contents);
  return path;
}

std::uint64_t hash_of(std::string_view input) {
  std::uint64_t hash = 0;
  for (const unsigned char letter : input) hash = split_mix_64(hash, letter);
  return hash;
}

void run_bounded(const launch::Launch& launch, const isa::Listing& listing, std::uint64_t way) {
  const auto by_chance = [&way](unsigned times) { return std::exchange(way, way / times) % times == 0; };
  if (!is_small(launch)) return;
  exec::Grid grid = launch::build_grid(launch, listing);
  if (grid.program.text.global_bytes > kMostMemory || grid.program.text.local_bytes > kLargestStack) return;
  const auto checker = by_chance(3) ? std::make_unique<check::Checker>(grid.program) : nullptr;
  if (by_chance(2)) {
    exec::Machine machine(grid, checker.get());
    exec::run_cta(machine, way % grid.ctas.count(), {.max_weft_instructions = kMostWeftInstructions});
  } else {
    if (grid.ctas.count() > kMostCtas && !by_chance(8)) grid.ctas = {kMostCtas};
    const bool on_twin = by_chance(4);
    run_timed(grid, checker.get(), on_twin, by_chance(4));
  }
  if (launch.references.empty()) launch::compare_outputs(launch, grid.memory);
}

}  // namespace fiber::fuzz
