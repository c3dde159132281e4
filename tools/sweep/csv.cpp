// RFC 4180, in which a user's text is no formula to a spreadsheet.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "models/base/text.hpp"
#include "tools/sweep/views.hpp"

namespace fiber::sweep {
namespace {

using Fields = std::vector<std::string>;

std::string text_field(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \n");
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_./-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!is_formula && std::ranges::all_of(text, is_plain)) return text;
  std::string field = is_formula ? "\"'" : "\"";
  for (const char letter : report::valid_utf8(text)) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

/// A negative number is no formula.
std::string value_field(const std::string& setting) {
  const std::string value = value_in(setting);
  const std::optional<double> number = parse_real(value);
  return number && std::isfinite(*number) ? value : text_field(value);
}

/// All that any point has: the cycles, then the plain counters, then the groups.
Fields figure_keys(const std::vector<Outcome>& outcomes) {
  std::set<std::string> all;
  for (const Outcome& outcome : outcomes) {
    for (const auto& figure : outcome.figures) all.insert(figure.first);
  }
  all.erase("cycles");
  Fields keys{"cycles"};
  keys.insert(keys.end(), all.begin(), all.end());
  std::ranges::stable_partition(keys,
                                [](const std::string& key) { return key.find('.') == std::string::npos; });
  return keys;
}

Fields fields_of(const Point& point, const Outcome& outcome, const Fields& keys) {
  Fields fields{text_field(point.launch.name),
                text_field(point.config.name.empty() ? outcome.config : point.config.name)};
  for (const std::string& definition : point.definitions) fields.push_back(value_field(definition));
  for (const std::string& setting : point.settings) fields.push_back(value_field(setting));
  fields.push_back(text_field(outcome.kernel));
  fields.push_back(std::to_string(static_cast<int>(outcome.status)));
  fields.push_back(outcome.outputs_match ? fmt::format("{}", *outcome.outputs_match) : "");
  for (const std::string& key : keys)
    fields.push_back(outcome.figures.contains(key) ? fmt::format("{}", outcome.figures.at(key)) : "");
  fields.insert(fields.end(), {text_field(outcome.bottleneck), outcome.result, text_field(outcome.error)});
  return fields;
}

}  // namespace

std::string sweep_csv(const Sweep& sweep, const std::vector<Outcome>& outcomes) {
  const Fields keys = figure_keys(outcomes);
  Fields heading{"launch", "config"};
  for (const std::string& macro : sweep.macros) heading.push_back("defines." + macro);
  heading.insert(heading.end(), sweep.set_keys.begin(), sweep.set_keys.end());
  heading.insert(heading.end(), {"kernel", "status", "outputs_match"});
  heading.insert(heading.end(), keys.begin(), keys.end());
  heading.insert(heading.end(), {"bottleneck", "result", "error"});
  std::ranges::transform(heading, heading.begin(), text_field);
  std::string text = join(heading, ",") + "\n";
  for (std::size_t i = 0; i < outcomes.size(); ++i)
    text += join(fields_of(sweep.points[i], outcomes[i], keys), ",") + "\n";
  return text;
}

}  // namespace fiber::sweep
