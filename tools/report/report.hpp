#pragma once

#include <string>
#include <string_view>

#include "models/base/error.hpp"
#include "tools/report/json.hpp"

namespace fiber::report {

/// The program's version: "0.1.0".
std::string_view version();

/// An object with the keys that start every report: `schema` and `version`.
Json new_report();

/// What a command found, in both its views.
struct Report {
  Json json = new_report();
  std::string text;
  ExitStatus status = ExitStatus::kOk;
};

}  // namespace fiber::report
