// What study files and sweep files have in common: launches and configs by name, and values to combine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/base/toml.hpp"

namespace fiber::study {

/// A key, and the values that it takes in turn.
struct Axis {
  std::string key;
  std::vector<TomlValue> values;

  /// "KEY=VALUE"
  [[nodiscard]] std::string setting(std::size_t index) const { return key + "=" + values[index].argument(); }
};

std::vector<TomlValue> one_or_many(const TomlValue& value, std::size_t most);

/// The table's keys may be dotted or nested. Refuses more than `most` combinations, which are rows.
std::vector<Axis> axes_of(const TomlValue& table, std::size_t most);

/// Every combination, as a setting for each axis. The last axis changes fastest.
std::vector<std::vector<std::string>> combinations_of(const std::vector<Axis>& axes);

/// The launch file, or the folder with one, that is beside the file of `blamed`, or else bundled. An error
/// calls that file by its `kind`.
std::string launch_named(const std::string& name, const TomlValue& blamed, std::string_view kind);

/// A bundled config's name stays as it is, and a path is taken from beside `file`.
std::string config_named(const std::string& name, const std::string& file);

}  // namespace fiber::study
