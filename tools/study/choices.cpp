#include "tools/study/choices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/launch/bundled.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::study {
namespace {

constexpr std::size_t kMostAxes = 64;

void add_axes(const TomlValue& table, const std::string& prefix, std::size_t most, std::vector<Axis>& axes) {
  for (const TomlValue& entry : table.entries()) {
    if (entry.is_table()) {
      add_axes(entry, prefix + entry.key() + ".", most, axes);
      continue;
    }
    // TOML itself lets a quoted "a.b" stand beside a.b.
    if (std::ranges::count(axes, prefix + entry.key(), &Axis::key) != 0) entry.fail("is given twice");
    if (axes.size() == kMostAxes) entry.fail(fmt::format("makes more than {} keys", kMostAxes));
    axes.push_back({prefix + entry.key(), one_or_many(entry, most)});
    std::size_t rows = 1;
    for (const Axis& axis : axes) rows *= axis.values.size();
    if (rows > most) entry.fail(fmt::format("makes more than {} rows", most));
  }
}

}  // namespace

std::vector<TomlValue> one_or_many(const TomlValue& value, std::size_t most) {
  return value.is_array() ? value.items(1, most) : std::vector{value};
}

std::vector<Axis> axes_of(const TomlValue& table, std::size_t most) {
  std::vector<Axis> axes;
  add_axes(table, "", most, axes);
  return axes;
}

std::vector<std::vector<std::string>> combinations_of(const std::vector<Axis>& axes) {
  std::vector<std::vector<std::string>> all(1);
  for (const Axis& axis : axes) {
    std::vector<std::vector<std::string>> longer;
    for (const std::vector<std::string>& settings : all) {
      for (std::size_t index = 0; index < axis.values.size(); ++index)
        longer.emplace_back(settings).push_back(axis.setting(index));
    }
    all = std::move(longer);
  }
  return all;
}

std::string launch_named(const std::string& name, const TomlValue& blamed, std::string_view kind) {
  std::string beside = path_beside(blamed.place().file, name);
  if (is_file(beside)) return beside;
  if (is_file(beside + "/launch.toml")) return beside + "/launch.toml";
  if (is_folder(beside)) blamed.fail("leads to " + beside + ", which has no launch.toml");
  const std::string data_folder = toolchain::data_path("");
  if (std::string bundled = launch::find_bundled(name, data_folder); !bundled.empty()) return bundled;
  std::vector<std::string> known = launch::workload_names(data_folder);
  std::ranges::copy(names_in(path_beside(blamed.place().file, ".")), std::back_inserter(known));
  blamed.fail(fmt::format("needs the launch {}, which is neither beside the {} nor bundled{}", quote(name),
                          kind, did_you_mean(is_file(beside + ".toml") ? name + ".toml" : name, known)));
}

std::string config_named(const std::string& name, const std::string& file) {
  return name.ends_with(".toml") || name.find('/') != std::string::npos ? path_beside(file, name) : name;
}

}  // namespace fiber::study
