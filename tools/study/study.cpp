#include "tools/study/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/base/toml.hpp"
#include "models/config/load.hpp"
#include "models/launch/launch.hpp"
#include "tools/study/choices.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::study {
namespace {

constexpr double kLargestCount = 1e9;
constexpr std::size_t kMostRows = 4096;
constexpr std::size_t kMostParts = 1024;

const std::vector<std::string> kRowKeys{
    "workload",     "variant", "architectures", "baseline", "fiber", "named", "baseline_config",
    "fiber_config", "set",     "busy_chip",     "paper",    "note",  "quick", "parts"};

using Overrides = std::vector<std::string>;

std::string replaced(std::string text, std::string_view mark, const std::string& value) {
  for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + value.size()))
    text.replace(at, mark.size(), value);
  return text;
}

/// Reads each machine and each launch once, however many rows name it.
class Inputs {
 public:
  const config::Config& machine(const std::string& name, const Overrides& overrides) {
    const std::pair key(name, overrides);
    if (!machines_.contains(key))
      machines_[key] = config::load_config(name, toolchain::data_path("configs"), overrides);
    return machines_[key];
  }

  std::optional<std::uint64_t> multiply_adds(const Simulation& simulation) {
    const std::string& file = simulation.launch_file;
    if (!multiply_adds_.contains(file)) multiply_adds_[file] = launch::read_launch(file).multiply_adds;
    return multiply_adds_[file];
  }

 private:
  std::map<std::pair<std::string, Overrides>, config::Config> machines_;
  std::map<std::string, std::optional<std::uint64_t>> multiply_adds_;
};

/// Reads one entry of `rows` for one of its architectures and one combination of its `set`.
class RowReader {
 public:
  RowReader(const TomlValue& entry, const TomlValue& architecture, Overrides overrides, Inputs& inputs)
      : inputs_(inputs), entry_(entry), architecture_(architecture), overrides_(std::move(overrides)) {
    const config::Config& baseline = load("baseline_config", "{architecture}", {}, baseline_config_);
    const config::Config& fiber = load("fiber_config", "{architecture}-fiber", overrides_, fiber_config_);
    if (fiber.chip.sms != baseline.chip.sms || fiber.chip.clock_mhz != baseline.chip.clock_mhz)
      entry.fail("compares cycles, so both its machines need the same chip.sms and chip.clock_mhz");
    baseline_name_ = baseline.name;
    sms_ = baseline.chip.sms;
  }

  [[nodiscard]] Row read(const TomlValue& workload, const std::vector<Row>& earlier) const {
    Row row{.workload = workload.text(), .architecture = baseline_name_};
    std::vector<std::string> labels = overrides_;
    if (const TomlValue* variant = entry_.find("variant")) labels.insert(labels.begin(), variant->text());
    row.variant = join(labels, ", ");
    if (const TomlValue* paper = find_own("paper")) row.paper_speedup = paper->real(0.001, 1000);
    if (const TomlValue* note = find_own("note")) row.note = note->text();
    if (const TomlValue* quick = find_own("quick")) row.quick = quick->boolean();
    const TomlValue* parts = entry_.find("parts");
    row.extrapolated = parts != nullptr;
    if (parts == nullptr) {
      row.parts.push_back(piece_of(workload, entry_.find("named")));
      return row;
    }
    for (const TomlValue& part : parts->items(1, kMostParts)) {
      if (part.find("row") != nullptr) {
        add_earlier_row(part, earlier, row.parts);
      } else {
        row.parts.push_back(tiled(part));
      }
      if (row.parts.size() > kMostParts) part.fail(fmt::format("makes more than {} parts", kMostParts));
    }
    return row;
  }

 private:
  /// A value, or a table that has one for some architectures.
  [[nodiscard]] const TomlValue* find_own(std::string_view key) const {
    const TomlValue* value = entry_.find(key);
    if (value == nullptr || !value->is_table()) return value;
    std::vector<std::string> names = config::config_names(toolchain::data_path("configs"));
    for (const TomlValue& name : entry_.at("architectures").items()) names.push_back(name.text());
    value->allow_only(names);
    return value->find(architecture_.text());
  }

  [[nodiscard]] std::string filled(const std::string& pattern) const {
    return replaced(pattern, "{architecture}", architecture_.text());
  }

  const config::Config& load(std::string_view key, const std::string& by_default, const Overrides& overrides,
                             std::string& name) const {
    const TomlValue* given = entry_.find(key);
    name = config_named(filled(given != nullptr ? given->text() : by_default), entry_.place().file);
    const TomlValue* blamed = given != nullptr ? given : &architecture_;
    try {
      const config::Config& plain = inputs_.machine(name, {});
      if (overrides.empty()) return plain;
      blamed = entry_.find("set");
      return inputs_.machine(name, overrides);
    } catch (const InputError& error) {
      blamed->fail("gives no machine\n  " + std::string(error.what()));
    }
  }

  [[nodiscard]] Simulation simulation(const TomlValue& workload, const TomlValue* pattern,
                                      const std::string& by_default, bool is_baseline) const {
    const std::string name =
        replaced(filled(pattern != nullptr ? pattern->text() : by_default), "{workload}", workload.text());
    const std::string file = launch_named(name, pattern != nullptr ? *pattern : workload, "study");
    const TomlValue* busy_chip = entry_.find("busy_chip");
    return {.name = name,
            .launch_file = canonical_path(file),
            .config = is_baseline ? baseline_config_ : fiber_config_,
            .overrides = is_baseline ? Overrides{} : overrides_,
            .busy_chip = busy_chip != nullptr ? std::optional(busy_chip->boolean()) : std::nullopt,
            .is_baseline = is_baseline};
  }

  [[nodiscard]] Part piece_of(const TomlValue& workload, const TomlValue* named) const {
    Part part{.workload = workload.text(),
              .baseline = simulation(workload, entry_.find("baseline"), "{workload}-{architecture}", true),
              .fiber = simulation(workload, entry_.find("fiber"), "{workload}-{architecture}-fiber", false)};
    if (named != nullptr) part.named = simulation(workload, named, "", true);
    const std::optional<std::uint64_t> work = inputs_.multiply_adds(part.fiber);
    for (const Simulation& other : {part.baseline, part.named.value_or(part.fiber)}) {
      if (inputs_.multiply_adds(other) == work) continue;
      workload.fail(fmt::format("compares unequal work: {} and {} differ in multiply_adds", quote(other.name),
                                quote(part.fiber.name)));
    }
    return part;
  }

  [[nodiscard]] Part tiled(const TomlValue& table) const {
    table.allow_only({"workload", "tiles", "split", "times", "named"});
    const TomlValue* named = table.find("named");
    Part part = piece_of(table.at("workload"), named != nullptr ? named : entry_.find("named"));
    const double tiles = table.at("tiles").real(1 / kLargestCount, kLargestCount);
    const TomlValue* given_split = table.find("split");
    const double split = given_split != nullptr ? static_cast<double>(given_split->integer(1, 1024)) : 1;
    part.waves = times_of(table) * std::ceil(tiles * split / sms_) / split;
    part.tiles = times_of(table) * tiles;
    part.occupancy = part.tiles / (part.waves * sms_);
    return part;
  }

  void add_earlier_row(const TomlValue& table, const std::vector<Row>& earlier,
                       std::vector<Part>& parts) const {
    table.allow_only({"row", "times"});
    const TomlValue& title = table.at("row");
    const auto is_meant = [&](const Row& candidate) {
      return candidate.title() == title.text() && candidate.architecture == baseline_name_;
    };
    if (std::ranges::count_if(earlier, is_meant) > 1)
      title.fail("names several rows\n  hint: give each a variant");
    const auto row = std::ranges::find_if(earlier, is_meant);
    if (row == earlier.end())
      title.fail(fmt::format("names {}, but no earlier row for {} is called so", quote(title.text()),
                             baseline_name_));
    if (!overrides_.empty()) title.fail("takes that row as it is, so `set` cannot stand beside it");
    for (Part part : row->parts) {
      part.waves *= times_of(table);
      part.tiles *= times_of(table);
      if (part.waves > kLargestCount) table.fail("repeats a piece more than a billion times");
      parts.push_back(std::move(part));
    }
  }

  static double times_of(const TomlValue& table) {
    const TomlValue* times = table.find("times");
    return times != nullptr ? times->real(0.001, kLargestCount / 1000) : 1;
  }

  Inputs& inputs_;
  const TomlValue& entry_;
  const TomlValue& architecture_;
  Overrides overrides_;
  std::string baseline_config_;
  std::string fiber_config_;
  std::string baseline_name_;
  unsigned sms_ = 1;
};

}  // namespace

std::string Simulation::machine() const {
  std::string text = config;
  for (const std::string& setting : overrides) text += ", " + setting;
  return busy_chip.value_or(false) ? text + ", a busy chip" : text;
}

Study read_study(const std::string& path) {
  const TomlValue file = TomlValue::read(path);
  file.allow_only({"description", "defaults", "rows"});
  Study study{.name = stem_of(path)};
  if (const TomlValue* description = file.find("description")) study.description = description->text();
  const TomlValue* defaults = file.find("defaults");
  if (defaults != nullptr) defaults->allow_only(kRowKeys);
  Inputs inputs;
  for (TomlValue entry : file.at("rows").items(1, kMostRows)) {
    entry.allow_only(kRowKeys);
    if (defaults != nullptr) entry.inherit(*defaults);
    std::vector<Axis> axes;
    if (const TomlValue* set = entry.find("set")) axes = axes_of(*set, kMostRows);
    for (const Overrides& overrides : combinations_of(axes)) {
      for (const TomlValue& workload : one_or_many(entry.at("workload"), kMostRows)) {
        for (const TomlValue& architecture : entry.at("architectures").items(1, kMostRows)) {
          if (study.rows.size() == kMostRows) entry.fail(fmt::format("makes more than {} rows", kMostRows));
          study.rows.push_back(RowReader(entry, architecture, overrides, inputs).read(workload, study.rows));
        }
      }
    }
  }
  return study;
}

}  // namespace fiber::study
