// Configs from their files.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "models/config/config.hpp"

namespace fiber::config {

/// Reads a file, or the config of that name in `bundled_folder`, with its bases. Then applies `overrides`,
/// each "KEY=VALUE". Optional keys that are left out are as in the bundled baseline of its architecture.
/// Throws InputError unless every other key is set, and all are in range and in no conflict.
Config load_config(const std::string& name_or_file, const std::string& bundled_folder,
                   const std::vector<std::string>& overrides = {},
                   std::vector<std::string>* files_read = nullptr);

std::vector<std::string> config_names(const std::string& bundled_folder);

/// The file's `description`, if it has one.
std::string description_of(const std::string& name_or_file, const std::string& bundled_folder);

/// A key as reports show it.
struct Setting {
  std::string key;
  std::variant<unsigned, double, bool, std::string> value;
  std::string unit;
  std::string meaning;
  std::string source;
};

std::vector<Setting> settings_of(Config config);

}  // namespace fiber::config
