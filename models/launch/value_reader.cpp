#include "models/launch/value_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/numerics/scalar.hpp"

namespace fiber::launch {
namespace {

constexpr std::int64_t kMaxFields = 1 << 16;
constexpr std::int64_t kMaxAlignment = 4096;
constexpr std::uint64_t kTensorMapAlignment = 128;  ///< as in cuda.h of CUDA 13
constexpr const char* kExamples =
    "\n  hint: as in { buffer = \"x\" }, { i32 = 4 }, { f32 = 0.5 } or { struct = [{ i32 = 4 }, { i8 = 1 }] "
    "}";

bool is_kind(const TomlValue& entry) {
  return entry.key() != "offset" && entry.key() != "count" && entry.key() != "align";
}

/// The one entry that says what the value is.
const TomlValue& kind_of(const TomlValue& table) {
  if (!table.is_table()) table.fail(std::string("must be a table that gives its type") + kExamples);
  std::vector<std::string> keys{"buffer", "tensor_map", "contents", "struct", "bool"};
  for (const DataType& type : data_types()) keys.emplace_back(type.name);
  keys.insert(keys.end(), {"offset", "count", "align"});
  for (const TomlValue& entry : table.entries()) {
    if (std::ranges::count(keys, entry.key()) != 0) continue;
    const std::string hint = did_you_mean(entry.key(), keys);
    throw InputError(entry.place(), "unknown key " + quote(entry.name()) +
                                        (hint.empty() ? "\n  hint: the keys are " + join(keys, ", ") : hint));
  }
  if (std::ranges::count_if(table.entries(), is_kind) != 1 ||
      (table.find("offset") != nullptr && table.find("buffer") == nullptr)) {
    table.fail(std::string("must be one buffer (with an optional offset), tensor_map, number or struct") +
               kExamples);
  }
  return *std::ranges::find_if(table.entries(), is_kind);
}

void append(Value& whole, const Value& part) {
  const std::uint64_t start = round_up(whole.bytes, part.alignment);
  for (Field field : part.fields) {
    field.offset += start;
    whole.fields.push_back(field);
  }
  whole.bytes = start + part.bytes;
  whole.alignment = std::max(whole.alignment, part.alignment);
  whole.is_aggregate = true;
}

}  // namespace

std::pair<std::int64_t, std::int64_t> range_of(const DataType& type) {
  const unsigned bits = std::min(8 * type.bytes - (type.is_signed_integer() ? 1 : 0), 63U);
  const auto highest = static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
  return {type.is_signed_integer() ? -highest - 1 : 0, highest};
}

std::uint64_t read_number(const TomlValue& value, const DataType& type) {
  if (!type.format) return value.integer(range_of(type).first, range_of(type).second);
  const numerics::Bits bits =
      numerics::convert(*type.format, numerics::kF64, std::bit_cast<numerics::Bits>(value.real()));
  const auto largest =
      std::bit_cast<double>(numerics::convert(numerics::kF64, *type.format, type.format->max_finite()));
  const bool overflows = type.format->has_infinity
                             ? std::isfinite(value.real()) && !numerics::is_finite(*type.format, bits)
                             : std::abs(value.real()) > largest;
  if (overflows) value.fail(fmt::format("is too large for {}, which ends at {}", type.name, largest));
  return bits;
}

Value ValueReader::read(const TomlValue& table) {
  Value value = read_kind(table, kind_of(table));
  if (const TomlValue* count = table.find("count")) {
    const std::int64_t copies = count->integer(1, kMaxFields);
    count_fields(*count, (copies - 1) * value.fields.size());
    const Value one = std::exchange(value, {});
    for (std::int64_t i = 0; i < copies; ++i) append(value, one);
  }
  if (const TomlValue* align = table.find("align")) {
    value.alignment = align->integer(1, kMaxAlignment);
    if (!std::has_single_bit(value.alignment)) align->fail("must be a power of two");
    // As with alignas, a struct grows to its alignment, and a member that is no struct only moves.
    if (table.find("struct") != nullptr) value.bytes = round_up(value.bytes, value.alignment);
  }
  value.place = table.place();
  return value;
}

Value ValueReader::read_kind(const TomlValue& table, const TomlValue& kind) {
  if (kind.key() == "struct") return read_struct(kind);
  if (kind.key() == "tensor_map") {
    const std::size_t index = index_by_name(kind, launch_.tensor_maps);
    return single(kind, {.kind = Field::Kind::kTensorMap, .bytes = kTensorMapBytes, .index = index},
                  kTensorMapAlignment);
  }
  if (kind.key() != "buffer" && kind.key() != "contents") return read_numbers(kind);
  const std::size_t index = index_by_name(kind, launch_.buffers);
  const Buffer& buffer = launch_.buffers[index];
  if (kind.key() == "contents") {
    return single(kind, {.kind = Field::Kind::kContents, .bytes = buffer.bytes(), .index = index},
                  buffer.type.bytes);
  }
  Field address{.kind = Field::Kind::kAddress, .bytes = sizeof(std::uint64_t), .index = index};
  if (const TomlValue* offset = table.find("offset"))
    address.bits = offset->integer(0, static_cast<std::int64_t>(buffer.bytes()));
  return single(kind, address, address.bytes);
}

Value ValueReader::read_numbers(const TomlValue& kind) {
  const bool is_bool = kind.key() == "bool";
  const DataType& type = data_type(is_bool ? "u8" : kind.key());
  Field field{.kind = is_bool || type.is_signed_integer() ? Field::Kind::kInteger : Field::Kind::kUnsigned,
              .bytes = type.bytes,
              .index = static_cast<std::size_t>(&type - data_types().data())};
  if (type.format) field.kind = Field::Kind::kReal;
  const auto read_one = [&](const TomlValue& number) {
    field.bits = is_bool ? static_cast<std::uint64_t>(number.boolean()) : read_number(number, type);
    return single(number, field, type.bytes);
  };
  if (!kind.is_array()) return read_one(kind);
  Value array;
  for (const TomlValue& number : kind.items(1, kMaxFields)) append(array, read_one(number));
  return array;
}

Value ValueReader::read_struct(const TomlValue& members) {
  Value value;
  for (const TomlValue& member : members.items()) append(value, read(member));
  // In C++ an empty struct, such as a functor, has one byte.
  if (value.fields.empty()) append(value, single(members, {.bytes = 1}, 1));
  value.bytes = round_up(value.bytes, value.alignment);
  return value;
}

Value ValueReader::single(const TomlValue& source, const Field& field, std::uint64_t alignment) {
  count_fields(source, 1);
  return {.fields = {field}, .bytes = field.bytes, .alignment = alignment};
}

void ValueReader::count_fields(const TomlValue& source, std::uint64_t count) {
  fields_ += count;
  if (fields_ > kMaxFields)
    source.fail(fmt::format("takes the launch past its limit of {} numbers and addresses", kMaxFields));
}

}  // namespace fiber::launch
