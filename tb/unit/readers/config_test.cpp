#include "models/config/load.hpp"
#include "tb/unit/readers/support.hpp"

namespace fiber::test {
namespace {

constexpr const char* kBundled = FIBER_SOURCE_DIR "/configs";

constexpr const char* kConfig = R"(base = "h100"
description = "Mine"
chip.sms = 7
"chip.clock_mhz" = { value = 1000.0, source = "A guess" }
[fiber]
enabled = true
[scheduler.policy]
value = "round_robin"
)";

class ConfigFile : public WithFolder {
 protected:
  config::Config load(const std::string& text, const std::vector<std::string>& overrides = {}) {
    return config::load_config(put("mine.toml", text), kBundled, overrides);
  }
};

TEST_F(ConfigFile, GivesOnlyWhatDiffersFromItsBase) {
  const config::Config config = load(kConfig);
  EXPECT_EQ(config.name, "mine");
  EXPECT_EQ(config.chip.architecture, isa::Architecture::kSm90a);
  EXPECT_EQ(config.chip.sms, 7);
  EXPECT_EQ(config.chip.clock_mhz, 1000);
  EXPECT_EQ(config.scheduler.policy, config::SchedulerPolicy::kRoundRobin);
  EXPECT_TRUE(config.fiber.enabled);
  EXPECT_EQ(config.sources.at("chip.sms"), path("mine.toml:3"));
  EXPECT_EQ(config.sources.at("chip.clock_mhz"), "A guess");
}

TEST_F(ConfigFile, TakesABaseBesideItAndOverridesLast) {
  put("parent.toml", kConfig);
  const config::Config config =
      load("base = \"parent.toml\"\nchip.power_w = 5",
           {"chip.power_w=2.5", "fiber.enabled = false", "scheduler.policy=greedy_oldest"});
  EXPECT_EQ(config.chip.sms, 7);
  EXPECT_EQ(config.chip.power_w, 2.5);
  EXPECT_FALSE(config.fiber.enabled);
  EXPECT_EQ(config.scheduler.policy, config::SchedulerPolicy::kGreedyOldest);
  EXPECT_EQ(config.sources.at("chip.power_w"), "--set");
}

TEST_F(ConfigFile, NamesTheLineAndCauseOfEachMistake) {
  put("loop.toml", "base = \"./mine.toml\"");
  const std::vector<std::array<std::string, 3>> cases{
      {"h100", "h1000", ":1: error: there is no config 'h1000'\n  hint: did you mean 'h100'?"},
      {"h100", "loop.toml", "loop.toml:1: error: base leads back to"},
      {"base = \"h100\"", "", "mine.toml: error: chip.architecture has no value"},
      {"\"Mine\"", "3", ":2: error: description must be a string"},
      {"chip.sms", "chip.smz", ":3: error: unknown config key 'chip.smz'\n  hint: did you mean 'chip.sms'?"},
      {"= 7", "= 0", ":3: error: chip.sms must be a whole number from 1"},
      {"= 7", "= \"7\"", "not the string '7'"},
      {"chip.clock_mhz", "chip.sms", ":4: error: chip.sms is given twice"},
      {"source", "sorce", ":4: error: unknown key 'chip.clock_mhz.sorce'"},
      {"true", "1", ":6: error: fiber.enabled must be true or false"},
      {"round_robin", "round-robin", ":8: error: scheduler.policy.value cannot be 'round-robin'"},
  };
  for (const auto& [from, to, message] : cases) {
    const std::string text = replaced(kConfig, from, to);
    EXPECT_TRUE(refuses([&] { load(text); }, message));
  }
  EXPECT_TRUE(refuses([&] { load(kConfig, {"chip.sms"}); }, "--set chip.sms: error: expected KEY=VALUE"));
  EXPECT_TRUE(refuses([&] { load(kConfig, {"chip.sms=-1"}); }, "--set chip.sms=-1: error: chip.sms must be"));
}

TEST(BundledConfigs, GiveEveryValueASource) {
  ASSERT_GE(config::config_names(kBundled).size(), 4);
  for (const std::string& name : config::config_names(kBundled)) {
    EXPECT_NE(config::description_of(name, kBundled), "") << name;
    for (const config::Setting& setting : config::settings_of(config::load_config(name, kBundled))) {
      EXPECT_FALSE(setting.source.empty() || setting.source.starts_with(kBundled))
          << name << ": " << setting.key;
    }
  }
}

}  // namespace
}  // namespace fiber::test
