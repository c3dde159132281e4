// Builds JSON. It keeps nlohmann's header, which is slow to compile, out of the commands.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fiber::report {

/// For example: Json().set("name", "arbiter").set("mismatches", 0).set("units", std::vector<Json>{...})
class Json {
 public:
  /// null, until `set` makes it an object.
  Json();
  Json(bool value);
  Json(double value);  ///< NaN and infinities become strings: "nan", "inf", "-inf"
  Json(std::int64_t value);
  Json(std::uint64_t value);
  Json(std::string_view value);
  Json(std::vector<Json> items);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(unsigned value) : Json(std::uint64_t{value}) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  Json(const std::string& value) : Json(std::string_view(value)) {}
  template <class Inner>
  Json(const std::optional<Inner>& value) : Json(value ? Json(*value) : Json()) {}

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  /// Keys keep the order in which they were first set.
  Json& set(std::string_view key, Json value);

  /// Indented, with a final newline.
  [[nodiscard]] std::string text() const;
  /// On one line, with no blanks.
  [[nodiscard]] std::string compact_text() const;

 private:
  struct Value;
  std::unique_ptr<Value> value_;
};

/// With U+FFFD for each byte that is not UTF-8, as a file's name may have.
std::string valid_utf8(std::string_view text);

}  // namespace fiber::report
