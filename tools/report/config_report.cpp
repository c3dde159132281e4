#include "tools/report/config_report.hpp"

#include <fmt/core.h>

#include "models/config/load.hpp"

namespace fiber::report {
namespace {

Json json_value(const config::Setting& setting) {
  return std::visit([](const auto& value) { return Json(value); }, setting.value);
}

std::string text_of(const config::Setting& setting) {
  const std::string value =
      std::visit([](const auto& shown) { return fmt::format("{}", shown); }, setting.value);
  return fmt::format("{} = {}{}{}\n    {}\n    Source: {}\n", setting.key, value,
                     setting.unit.empty() ? "" : " ", setting.unit, setting.meaning, setting.source);
}

}  // namespace

Report config_report(const config::Config& config, const std::string& description) {
  Report report{.text = fmt::format("{}{}{}\n\n", config.name, description.empty() ? "" : ": ", description)};
  std::vector<Json> keys;
  for (const config::Setting& setting : config::settings_of(config)) {
    report.text += text_of(setting);
    keys.push_back(Json()
                       .set("key", setting.key)
                       .set("value", json_value(setting))
                       .set("unit", setting.unit)
                       .set("meaning", setting.meaning)
                       .set("source", setting.source));
  }
  report.json.set("config", config.name).set("description", description).set("keys", keys);
  return report;
}

Json resolved_config(const config::Config& config) {
  Json values;
  for (const config::Setting& setting : config::settings_of(config))
    values.set(setting.key, json_value(setting));
  return values;
}

}  // namespace fiber::report
