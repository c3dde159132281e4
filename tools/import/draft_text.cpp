#include "tools/import/draft_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "models/base/text.hpp"
#include "models/isa/addresses.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/kernel_fit.hpp"
#include "models/launch/signature.hpp"
#include "tools/import/constant_uses.hpp"

namespace fiber::import {
namespace {

using launch::data_type;
using launch::DataType;
using launch::kTensorMapBytes;

constexpr unsigned kPointerBytes = 8;
constexpr unsigned kMapRow = 512;
constexpr std::size_t kOtherKernelsShown = 16;

/// For a string or a comment of TOML.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    const auto code = static_cast<unsigned char>(letter);
    result += std::iscntrl(code) != 0 ? fmt::format("\\u{:04x}", code) : std::string(1, letter);
  }
  return result;
}

std::string commented(const std::string& code, const std::string& comment) {
  return fmt::format("{:<35} # {}\n", code, comment);
}

/// A value, or some in a row, without the braces.
struct Member {
  std::string text;
  unsigned bytes = 0;
  unsigned count = 1;

  [[nodiscard]] std::string table() const {
    return count == 1 ? fmt::format("{{ {} }}", text) : fmt::format("{{ {}, count = {} }}", text, count);
  }
};

/// The bytes of a parameter or of a constant variable.
struct Region {
  std::string name;  ///< for the buffers that it points to
  unsigned bank = 0;
  unsigned start = 0;
  unsigned bytes = 0;
};

class Drafter {
 public:
  Drafter(const isa::KernelText& kernel, const Guess& guess)
      : kernel_(kernel), guess_(guess), uses_(constant_uses(kernel)), matrix_type_(matrix_type(kernel)) {
    for (const isa::Statement& statement : kernel.statements) {
      if (map_rank_ || !statement.opcode.starts_with("UTMA")) continue;
      for (const std::string& modifier : statement.modifiers) {
        if (modifier.size() == 2 && modifier >= "1D" && modifier <= "5D") map_rank_ = modifier.front() - '0';
      }
    }
  }

  std::string values() && {
    std::string text = arguments();
    text += variables();
    if (!tables_.empty())
      text +=
          "\n# DECIDE each buffer's shape and contents: `random`, `fill = 1`, `file = \"x.npy\"`, or zeros "
          "with none.\n"
          "# To check an output, add `expect = { file = \"y.npy\" }` or `expect = { launch = \"other.toml\" "
          "}`.";
    return text + tables_;
  }

 private:
  std::string arguments() {
    const std::vector<launch::ParameterType> types = launch::parameter_types(kernel_);
    if (types.empty()) return "args = []\n";
    std::string text = types.front().text.empty()
                           ? "# DECIDE the types and the numbers. The name has no types, so these are "
                             "guessed from the code.\n"
                           : "# DECIDE the numbers. The members of a struct are guessed from the code.\n";
    text += "args = [\n";
    for (std::size_t i = 0; i < types.size(); ++i) {
      const isa::Parameter& parameter = kernel_.parameters[i];
      const Region region{fmt::format("arg{}", i), 0, kernel_.parameter_base + parameter.offset,
                          parameter.bytes};
      const std::string value = argument(region, types[i]);
      const bool is_unused = !is_read(region) && value.find("tensor_map") == std::string::npos;
      text += commented("  " + value + ",", fmt::format("{}{}{} byte{} at {}{}", escaped(types[i].text),
                                                        types[i].text.empty() ? "" : ": ", parameter.bytes,
                                                        parameter.bytes == 1 ? "" : "s", parameter.offset,
                                                        is_unused ? ", not read" : ""));
    }
    return text + "]\n";
  }

  std::string argument(const Region& region, const launch::ParameterType& type) {
    const bool may_be_map = type.text.empty() ? map_rank_.has_value() : type.is_tensor_map();
    if (may_be_map && region.bytes == kTensorMapBytes)
      return fmt::format("{{ tensor_map = \"{}\" }}", add_tensor_map(region.name));
    if (type.pointers != 0) return pointer(region, type).table();
    if (type.base == "bool") return "{ bool = true }";
    if (type.number != nullptr) return Member{number(*type.number).text, 0, type.components}.table();
    if (type.text.empty() && region.bytes == 4 && !is_read(region)) return "{ i32 = 0 }";
    if (type.text.empty() && region.bytes == kPointerBytes) {
      const ConstantUse* use = use_at(region, 0);
      if (use == nullptr) return "{ u64 = 0 }";
      if (use->is_address() || use->number == nullptr) return buffer(region.name, use).table();
      if (use->number->name == "i32") return number(data_type("i64")).table();
    }
    return aggregate(region);
  }

  Member pointer(const Region& region, const launch::ParameterType& type) {
    if (type.is_tensor_map()) {
      const std::string map = add_tensor_map(region.name + "_tensor");
      return add_buffer(region.name, data_type("u8"), kTensorMapBytes,
                        fmt::format("fill = {{ tensor_map = \"{}\" }}\n", map));
    }
    if (type.pointers == 1) return buffer(region.name, use_at(region, 0), type.number);
    const Member target = buffer(region.name + "_target", nullptr, type.number);
    return add_buffer(region.name, data_type("u64"), guess_.elements, "fill = " + target.table() + "\n");
  }

  /// Those that the kernel reads and that are all zero must be the host's to set.
  std::string variables() {
    std::string text;
    const std::vector<std::string> symbols = launch::symbols_of(kernel_.variables);
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      const isa::Variable& variable = kernel_.variables[i];
      const Region region{fmt::format("variable{}", i), isa::kVariablesBank, variable.offset, variable.bytes};
      if (variable.is_constant && !is_read(region)) continue;
      const std::string key =
          fmt::format("\"{}\" = ", escaped(launch::readable_name(variable.name, symbols)));
      text += commented(
          variable.is_constant && is_zero(region) ? key + aggregate(region)
                                                  : fmt::format("# {}{{ u8 = 0 }}", key),
          fmt::format("{}, {} bytes", variable.is_constant ? "__constant__" : "__device__", variable.bytes));
    }
    return text.empty() ? ""
                        : "\n# DECIDE what the host copies to these. One that is left out keeps its initial "
                          "value.\n[variables]\n" +
                              text;
  }

  [[nodiscard]] bool is_zero(const Region& region) const {
    const auto first = kernel_.constant_banks.at(region.bank).begin() + region.start;
    return std::count(first, first + region.bytes, 0) == region.bytes;
  }

  /// How many bytes from `offset` on come before the next read, or the region's end.
  [[nodiscard]] unsigned unread_bytes(const Region& region, unsigned offset) const {
    const auto next = uses_.lower_bound({region.bank, region.start + offset});
    const bool is_inside =
        next != uses_.end() && next->first < ConstantPlace{region.bank, region.start + region.bytes};
    return (is_inside ? next->first.second - region.start : region.bytes) - offset;
  }

  [[nodiscard]] bool is_read(const Region& region) const { return unread_bytes(region, 0) != region.bytes; }

  [[nodiscard]] const ConstantUse* use_at(const Region& region, unsigned offset) const {
    const auto use = uses_.find({region.bank, region.start + offset});
    return use == uses_.end() ? nullptr : &use->second;
  }

  std::string aggregate(const Region& region) {
    std::vector<Member> members;
    for (unsigned offset = 0; offset < region.bytes;) {
      const Member member = member_at(region, offset);
      offset += member.bytes * member.count;
      if (!members.empty() && members.back().text == member.text) {
        members.back().count += member.count;
      } else {
        members.push_back(member);
      }
    }
    if (members.size() == 1) return members.front().table();
    std::string text = "{ struct = [\n";
    for (const Member& member : members) text += "    " + member.table() + ",\n";
    return text + "  ] }";
  }

  Member member_at(const Region& region, unsigned offset) {
    const ConstantUse* use = use_at(region, offset);
    if (use == nullptr) return {"u8 = 0", 1, unread_bytes(region, offset)};
    // No member may be wider than the alignment of its place, or of the whole.
    const unsigned places = offset | region.start | region.bytes | kPointerBytes;
    const unsigned widest = places & -places;
    Member member = scalar_at(region, offset, *use, widest);
    if (use->is_indexed) member.count += unread_bytes(region, offset + member.bytes) / member.bytes;
    return member;
  }

  Member scalar_at(const Region& region, unsigned offset, const ConstantUse& use, unsigned widest) {
    if (widest == kPointerBytes) {
      const ConstantUse* upper = use_at(region, offset + 4);
      if (use.is_address() && (upper == nullptr || upper->is_upper_half || upper->number == nullptr))
        return buffer(fmt::format("{}_at{}", region.name, offset), &use);
      if (use.number != nullptr && use.number->bytes == kPointerBytes) return number(*use.number);
      if (upper != nullptr && upper->is_upper_half) return number(data_type("i64"));
    }
    const unsigned bytes = std::min(use.bytes, widest);
    if (use.number != nullptr && use.number->format && use.number->bytes <= bytes) return number(*use.number);
    return number(data_type(fmt::format("i{}", 8 * bytes)));
  }

  [[nodiscard]] Member number(const DataType& type) const {
    const std::string integer = std::to_string(type.bytes == 1 ? 1 : guess_.integer);
    return {fmt::format("{} = {}", type.name, type.format ? "1.0" : integer), type.bytes};
  }

  Member buffer(const std::string& name, const ConstantUse* use, const DataType* known = nullptr) {
    const DataType* type = known;
    if (type == nullptr && use != nullptr) type = use->element;
    if (type == nullptr) type = matrix_type_ != nullptr ? matrix_type_ : &data_type("f32");
    const bool is_output = use != nullptr && use->is_stored_to && !use->is_loaded_from;
    const unsigned end = std::min(guess_.integer, type->bytes == 1 ? 128U : guess_.integer);
    const std::string range = type->format ? "lo = -1.0, hi = 1.0" : fmt::format("lo = 0, hi = {}", end);
    return add_buffer(name, *type, guess_.elements,
                      is_output ? "" : fmt::format("random = {{ seed = {}, {} }}\n", ++seeds_, range),
                      known == nullptr);
  }

  Member add_buffer(const std::string& name, const DataType& type, std::uint64_t elements,
                    const std::string& fill, bool type_is_guessed = false) {
    const std::string dtype = fmt::format("dtype = \"{}\"", type.name);
    tables_ += fmt::format("\n[buffers.{}]\n{}shape = [{}]\n{}", name,
                           type_is_guessed ? commented(dtype, "DECIDE: guessed from the code") : dtype + "\n",
                           elements, fill);
    return {fmt::format("buffer = \"{}\"", name), kPointerBytes};
  }

  /// With a buffer of its own. Returns the map's name.
  std::string add_tensor_map(const std::string& name) {
    constexpr unsigned kSwizzle = 128;
    const DataType& type = matrix_type_ != nullptr ? *matrix_type_ : data_type("f32");
    buffer(name, nullptr);
    const unsigned rank = map_rank_.value_or(2);
    launch::Shape dims{kMapRow, guess_.elements / kMapRow};
    launch::Shape strides{std::uint64_t{kMapRow} * type.bytes};
    launch::Shape box{kSwizzle / type.bytes, guess_.box_rows};
    dims.resize(rank, 1);
    strides.resize(rank - 1, guess_.elements * type.bytes);
    box.resize(rank, 1);
    tables_ += fmt::format(
        "\n# DECIDE all of it, as the host encodes it, innermost first. With another box, the kernel may "
        "wait for ever.\n"
        "[tensor_maps.{0}_map]\nbuffer = \"{0}\"\ndims = {1}\nstrides = {2}\nbox = {3}\nswizzle = {4}\n",
        name, launch::to_text(dims), launch::to_text(strides), launch::to_text(box), kSwizzle);
    return name + "_map";
  }

  const isa::KernelText& kernel_;
  const Guess& guess_;
  std::map<ConstantPlace, ConstantUse> uses_;
  const DataType* matrix_type_;
  std::optional<unsigned> map_rank_;  ///< of the first TMA instruction
  std::string tables_;                ///< of buffers and tensor maps
  unsigned seeds_ = 0;
};

std::string entry_lines(const isa::Listing& listing, const isa::KernelText& kernel) {
  const std::vector<std::string> symbols = launch::symbols_of(listing.kernels);
  std::string text = fmt::format("entry = \"{}\"\n", escaped(launch::readable_name(kernel.name, symbols)));
  if (symbols.size() == 1) return text;
  text += "# `fiber import --entry NAME` drafts a launch for another of the cubin's kernels:\n";
  for (std::size_t i = 0; i < std::min(symbols.size(), kOtherKernelsShown); ++i) {
    if (symbols[i] != kernel.name)
      text += "#   " + escaped(launch::readable_name(symbols[i], symbols)) + "\n";
  }
  return text + (symbols.size() > kOtherKernelsShown ? "#   ...\n\n" : "\n");
}

std::string geometry_lines(const isa::KernelText& kernel, const Guess& guess) {
  std::string block_note = "DECIDE";
  if (kernel.max_threads != 0)
    block_note += fmt::format(": at most {} threads, by __launch_bounds__", kernel.max_threads);
  if (kernel.required_block) block_note = "the kernel takes no other";
  return commented("grid = [1, 1, 1]", "DECIDE: one CTA has the chip to itself") +
         commented("block = " + launch::to_text({guess.block.x, guess.block.y, guess.block.z}), block_note) +
         commented(fmt::format("dynamic_smem = {}", guess.dynamic_shared_bytes),
                   guess.dynamic_shared_bytes == 0
                       ? fmt::format("bytes, beside {} static ones", kernel.shared_bytes)
                       : "DECIDE: the bytes that the host asks for, which the cubin lacks");
}

}  // namespace

std::string draft_text(const isa::Listing& listing, const isa::KernelText& kernel,
                       const std::string& listing_path, const Guess& guess) {
  return commented(fmt::format("kernel = \"{}\"", escaped(listing_path)),
                   std::string(isa::name_of(listing.architecture))) +
         entry_lines(listing, kernel) + geometry_lines(kernel, guess) + "\n" +
         Drafter(kernel, guess).values();
}

}  // namespace fiber::import
