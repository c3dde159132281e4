// A config: read, and made to run a kernel to its end, with the outputs that `--functional` gives.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "hw/energy.hpp"
#include "hw/simulate.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/config/keys.hpp"
#include "models/config/load.hpp"
#include "models/exec/functional.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/inputs.hpp"
#include "tb/fuzz/readers/cases.hpp"
#include "tb/fuzz/readers/mutate.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::fuzz {
namespace {

/// A line of the input that stands for the option.
constexpr std::string_view kOverride = "#--set ";

/// Often an end of the key's range, and seldom outside it.
std::string value_for(const config::Key& key, Random& random) {
  if (std::holds_alternative<bool*>(key.field)) return one_in(2, random) ? "true" : "false";
  if (const auto* choice = std::get_if<config::Choice>(&key.field))
    return fmt::format("\"{}\"", any_of(choice->names, random));
  constexpr unsigned kSteps = 64;
  const double inside =
      key.lowest + std::pow(key.highest - key.lowest + 1, static_cast<double>(random() % kSteps) / kSteps) -
      1;
  const double value = any_of(std::array{key.lowest, key.lowest, key.highest, inside, inside}, random);
  return fmt::format("{}", std::holds_alternative<unsigned*>(key.field) ? std::round(value) : value);
}

class ConfigTarget : public Target {
 public:
  ConfigTarget() {
    for (const std::string& seed : ConfigTarget::seeds()) mutator_.learn(seed);
    for (const Case& one : cases_in("tb/fuzz/readers/seeds")) {
      Tour& tour = tours_.emplace_back();
      tour.grid = launch::build_grid(one.launch, isa::read_listing(one.launch.kernel));
      exec::Grid untimed = tour.grid;
      exec::run_functional(untimed);
      tour.outputs = untimed.memory;
    }
  }

  [[nodiscard]] std::vector<std::string> seeds() const override {
    std::vector<std::string> seeds;
    for (const std::string& name : config::config_names(kBundledConfigs)) {
      seeds.push_back(fmt::format("base = \"{}\"\nchip.sms = 2\n", name));
      seeds.push_back(read_text_file(fmt::format("{}/{}.toml", kBundledConfigs, name)));
    }
    return seeds;
  }

  void mutate(std::string& input, Random& random) const override {
    if (one_in(4, random)) return mutator_.mutate(input, random);
    // Keys that stand together are of one unit, where values are most likely to clash.
    constexpr unsigned kNeighbours = 12;
    const std::size_t first = random() % keys_.size();
    for (unsigned count = 1 + random() % 4; count > 0; --count) {
      const config::Key& key = keys_[(first + random() % kNeighbours) % keys_.size()];
      std::string line = fmt::format("{} = {}\n", key.name, value_for(key, random));
      if (one_in(8, random) || input.find(key.name + " =") != std::string::npos) {
        std::erase(line, '"');
        input += fmt::format("\n{}{}", kOverride, line);
      } else {
        input.insert(0, line);
      }
    }
  }

 private:
  /// A kernel that uses many units.
  struct Tour {
    exec::Grid grid;
    exec::GlobalMemory outputs;
  };

  void run(const std::string& input) override {
    const std::string path = fresh_file(scratch_.path("input.toml"), input);
    std::vector<std::string> overrides;
    for (std::string_view line : split(input, '\n')) {
      if (consume(line, kOverride)) overrides.emplace_back(line);
    }
    const config::Config config = config::load_config(path, kBundledConfigs, overrides);
    std::vector<const Tour*> fitting;
    for (const Tour& tour : tours_) {
      const exec::Program& program = tour.grid.program;
      if (program.architecture == config.chip.architecture &&
          (!program.uses_fiber || (config.fiber.enabled && config.fiber.crossbar))) {
        fitting.push_back(&tour);
      }
    }
    take(*fitting[hash_of(input) % fitting.size()], config);
  }

  static void take(const Tour& tour, const config::Config& config) {
    exec::Grid grid = tour.grid;
    try {
      const hw::Stats stats = hw::simulate(config, grid).stats;
      require(std::isfinite(hw::estimate_energy(config, grid.program, stats).chip_uj),
              "the energy is no number");
    } catch (const KernelFault& fault) {
      throw Finding(fault.what());
    }
    require(std::ranges::equal(grid.memory.buffers(), tour.outputs.buffers(), {},
                               &exec::GlobalMemory::Buffer::bytes, &exec::GlobalMemory::Buffer::bytes),
            "the outputs of " + grid.program.file + " differ from those without time");
  }

  toolchain::TemporaryFolder scratch_;
  config::Config blank_;
  std::vector<config::Key> keys_ = config::keys_of(blank_);
  std::vector<Tour> tours_;
  TextMutator mutator_;
};

}  // namespace

std::unique_ptr<Target> config_target() { return std::make_unique<ConfigTarget>(); }

}  // namespace fiber::fuzz
