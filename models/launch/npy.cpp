#include "models/launch/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/input_file.hpp"
#include "models/base/text.hpp"

namespace fiber::launch {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthOffset = kMagic.size() + 2;  // after two bytes of version
constexpr std::size_t kHeaderAlignment = 64;
constexpr unsigned kLastVersion = 3;
constexpr std::size_t kMaxHeaderBytes = 0xffff;
constexpr std::size_t kMaxAxes = 64;

struct Header {
  std::string descr;
  bool fortran_order = false;
  Shape shape;
};

/// In the header's Python dictionary, the value of `key`, without its `opening` and `closing`.
std::string_view value_of(std::string_view dictionary, std::string_view key, std::string_view opening,
                          std::string_view closing, const Place& place) {
  const std::string label = fmt::format("'{}':", key);
  const std::size_t start = dictionary.find(label);
  std::string_view rest =
      start == std::string_view::npos ? "" : trim(dictionary.substr(start + label.size()));
  if (!consume(rest, opening) || rest.find_first_of(closing) == std::string_view::npos) {
    throw InputError(place, fmt::format("its header has no plain '{}'", key));
  }
  return trim(rest.substr(0, rest.find_first_of(closing)));
}

Header parse_header(std::string_view dictionary, const Place& place) {
  const std::string_view order = value_of(dictionary, "fortran_order", "", ",}", place);
  if (order != "True" && order != "False")
    throw InputError(place, "its header has the order " + quote(order));
  if (dictionary.find("'descr': [") != std::string_view::npos)
    throw InputError(place, "it holds records with named fields, and a buffer has one type");
  Header header{std::string(value_of(dictionary, "descr", "'", "'", place)), order == "True"};
  const std::string_view extents = value_of(dictionary, "shape", "(", ")", place);
  for (const std::string_view text : split(extents, ',')) {
    if (trim(text).empty()) continue;
    const auto extent = parse_unsigned(trim(text));
    if (!extent || header.shape.size() == kMaxAxes)
      throw InputError(place, "its header has the shape " + quote(extents));
    header.shape.push_back(*extent);
  }
  return header;
}

/// What people give in the place of a .npy file, by its first bytes.
std::string what_it_is(std::string_view start) {
  if (start.starts_with("PK\3\4"))
    return ", but a zip archive, as .npz and .pt files are\n  hint: write the one array with numpy.save";
  if (start.starts_with("version ")) return ", but a pointer of Git LFS\n  hint: run `git lfs pull`";
  return "\n  hint: numpy.save writes one";
}

/// Leaves `file` at the elements.
Header take_header(InputFile& file, const Place& place) {
  const auto take = [&](std::size_t bytes) {
    if (file.bytes_left() < bytes) throw InputError(place, "it is truncated inside its header");
    return file.take(bytes);
  };
  const std::string start = file.take(kLengthOffset);
  if (!kMagic.starts_with(start.substr(0, kMagic.size())))
    throw InputError(place, "it is not a .npy file" + what_it_is(start));
  const auto version = static_cast<unsigned char>(start.size() == kLengthOffset ? start[kMagic.size()] : 1);
  if (version < 1 || version > kLastVersion) {
    throw InputError(place, fmt::format("its format's version is {}, and this program reads 1 to {}", version,
                                        kLastVersion));
  }
  const std::string length_bytes = take(version == 1 ? sizeof(std::uint16_t) : sizeof(std::uint32_t));
  std::size_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes)
    throw InputError(place,
                     fmt::format("its header has {} bytes, and the limit is {}", length, kMaxHeaderBytes));
  return parse_header(take(length), place);
}

void check_type(std::string_view descr, const DataType& type, const Place& place) {
  std::string_view code = descr;
  const bool ordered = consume(code, "<") || consume(code, ">") || consume(code, "|");
  // The ml_dtypes package saves the types that NumPy lacks as opaque bytes.
  const bool opaque = type.format && type.numpy.starts_with('u') && code == fmt::format("V{}", type.bytes);
  const bool truth_values = code == "b1" && type.bytes == 1 && !type.format;
  if (ordered && (code == type.numpy || opaque || truth_values)) return;
  const bool as_bits = type.format && type.numpy.starts_with('u');
  throw InputError(place, fmt::format("it holds NumPy's {}, but a buffer of {} needs '{}'\n  hint: {}",
                                      quote(descr), type.name, type.numpy,
                                      as_bits ? "NumPy lacks that type, so the file holds its bits"
                                              : fmt::format("save array.astype('{}')", type.numpy)));
}

void check_shape(Shape stored, Shape wanted, const Place& place) {
  const std::string cause =
      fmt::format("its shape is {}, but the buffer's is {}", to_text(stored), to_text(wanted));
  std::erase(stored, 1);
  std::erase(wanted, 1);
  const bool one_is_flat = stored.size() == 1 || wanted.size() == 1;
  if (one_is_flat ? element_count(stored) != element_count(wanted) : stored != wanted)
    throw InputError(place, cause);
}

std::vector<std::uint8_t> to_row_major(std::span<const std::uint8_t> column_major, const Shape& shape,
                                       unsigned width) {
  std::vector<std::uint8_t> bytes(column_major.size());
  for (std::uint64_t from = 0; from < bytes.size() / width; ++from) {
    std::uint64_t to = 0;
    std::uint64_t rest = from;
    for (const std::uint64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&bytes[to * width], &column_major[from * width], width);
  }
  return bytes;
}

}  // namespace

std::vector<std::uint8_t> read_npy(const std::string& path, const DataType& type, const Shape& shape) {
  const Place place{path};
  const std::uint64_t size = element_count(shape) * type.bytes;
  InputFile file(path);
  const Header header = take_header(file, place);
  check_type(header.descr, type, place);
  check_shape(header.shape, shape, place);
  if (const std::uint64_t left = file.bytes_left(); left != size) {
    throw InputError(place, fmt::format("it is {}: it has {} bytes of elements, and its shape needs {}",
                                        left < size ? "truncated" : "too long", left, size));
  }
  std::vector<std::uint8_t> bytes(size);
  file.read(bytes.data(), size);
  if (header.fortran_order) bytes = to_row_major(bytes, header.shape, type.bytes);
  if (header.descr.starts_with('>')) {
    for (auto first = bytes.begin(); first != bytes.end(); first += type.bytes)
      std::reverse(first, first + type.bytes);
  }
  return bytes;
}

void write_npy(const std::string& path, const DataType& type, const Shape& shape,
               std::span<const std::uint8_t> bytes) {
  const std::string list = to_text(shape);
  std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                       type.bytes == 1 ? '|' : '<', type.numpy,
                                       list.substr(1, list.size() - 2), shape.size() == 1 ? "," : "");
  const std::size_t unpadded = kLengthOffset + sizeof(std::uint16_t) + dictionary.size() + 1;
  dictionary += std::string(kHeaderAlignment - unpadded % kHeaderAlignment, ' ') + '\n';
  std::string header(kMagic);
  header += {1, 0, static_cast<char>(dictionary.size()), static_cast<char>(dictionary.size() >> 8)};
  header += dictionary;
  write_file(path, [&](std::ostream& out) {
    out << header << std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
}

}  // namespace fiber::launch
