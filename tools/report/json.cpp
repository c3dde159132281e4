#include "tools/report/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace fiber::report {

struct Json::Value {
  nlohmann::ordered_json json;
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : Json() { value_->json = value; }
Json::Json(std::int64_t value) : Json() { value_->json = value; }
Json::Json(std::uint64_t value) : Json() { value_->json = value; }
Json::Json(std::string_view value) : Json() { value_->json = value; }

Json::Json(double value) : Json() {
  value_->json = value;
  if (std::isnan(value)) value_->json = "nan";
  if (std::isinf(value)) value_->json = value < 0 ? "-inf" : "inf";
}

Json::Json(std::vector<Json> items) : Json() {
  value_->json = nlohmann::ordered_json::array();
  for (Json& item : items) value_->json.push_back(std::move(item.value_->json));
}

Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}

Json& Json::operator=(const Json& other) { return *this = Json(other); }

Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::set(std::string_view key, Json value) {
  value_->json[std::string(key)] = std::move(value.value_->json);
  return *this;
}

std::string Json::text() const {
  // Paths and kernel names need not be valid UTF-8.
  return value_->json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

std::string Json::compact_text() const {
  return value_->json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
  return nlohmann::json::parse(Json(std::string(text)).text());
}

}  // namespace fiber::report
