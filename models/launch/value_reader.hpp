#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "models/base/toml.hpp"
#include "models/launch/launch.hpp"

namespace fiber::launch {

/// The index of the item that the string names.
template <class Range>
std::size_t index_by_name(const TomlValue& value, const Range& named) {
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const auto& item : named) names.emplace_back(item.name);
  return value.choice(names);
}

/// The lowest and the highest of an integer type, as far as TOML's integers reach.
std::pair<std::int64_t, std::int64_t> range_of(const DataType& type);

/// Rounds to nearest even. Throws InputError for a number that the type cannot hold.
std::uint64_t read_number(const TomlValue& value, const DataType& type);

/// Reads the values of a launch whose buffers and tensor maps are known, and holds them to one limit.
class ValueReader {
 public:
  explicit ValueReader(const Launch& launch) : launch_(launch) {}

  Value read(const TomlValue& table);

 private:
  Value read_kind(const TomlValue& table, const TomlValue& kind);
  Value read_numbers(const TomlValue& kind);
  Value read_struct(const TomlValue& members);
  Value single(const TomlValue& source, const Field& field, std::uint64_t alignment);
  void count_fields(const TomlValue& source, std::uint64_t count);

  const Launch& launch_;
  std::uint64_t fields_ = 0;
};

}  // namespace fiber::launch
