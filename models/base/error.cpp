#include "models/base/error.hpp"

namespace fiber {
namespace {

std::string prefix(const Place& place) {
  if (place.file.empty()) return "";
  return place.file + (place.line == 0 ? "" : ":" + std::to_string(place.line)) + ": ";
}

}  // namespace

Error::Error(ExitStatus status, const Place& place, const std::string& cause)
    : std::runtime_error(prefix(place) + "error: " + cause), status_(status) {}

}  // namespace fiber
