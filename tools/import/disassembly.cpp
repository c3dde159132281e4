#include "tools/import/disassembly.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/text.hpp"
#include "models/isa/fasm.hpp"

namespace fiber::import {
namespace {

/// What stands between the first `opening` and the next `closing`.
std::string_view between(std::string_view text, std::string_view opening, std::string_view closing) {
  const std::size_t start = text.find(opening);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find(closing));
}

/// Bits 105 to 121 of an instruction, given its upper 64.
isa::Control control_of(std::uint64_t upper) {
  const auto bits = [upper](unsigned lowest, unsigned count) {
    return static_cast<std::uint8_t>((upper >> (lowest - 64)) & ((1U << count) - 1));
  };
  return {.stall = bits(105, 4),
          .yield = bits(109, 1) == 0,
          .write_scoreboard = bits(110, 3),
          .read_scoreboard = bits(113, 3),
          .wait_mask = bits(116, 6)};
}

/// From `/*0010*/  BRX R2 -0x20 (*"BRANCH_TARGETS .L_x_1"*);  /* 0x... */`, the part before any such remark.
std::string_view instruction_in(std::string_view line) {
  const std::string_view instruction = between(line, "*/", ";");
  return instruction.substr(0, instruction.find("(*"));
}

/// nvdisasm leaves out a NaN's payload, which matters where the immediate is really half of an f64. It is in
/// bits 32 to 63 of the encoding, which also hold the other half of a pair.
void restore_nan(isa::Statement& statement, std::string_view line) {
  constexpr std::uint32_t kPlainNan = 0x7fc0'0000;
  const auto is_float = [](const isa::OperandText& operand) {
    return operand.kind == isa::OperandKind::kFloat;
  };
  std::vector<isa::OperandText>& operands = statement.operands;
  if (std::ranges::none_of(operands,
                           [](const isa::OperandText& operand) { return std::isnan(operand.real); }))
    return;
  const auto bits = static_cast<std::uint32_t>(
      parse_unsigned(between(line.substr(line.rfind("/*")), "/* ", " ")).value_or(0) >> 32);
  if (bits << 1 == kPlainNan << 1 && std::ranges::count_if(operands, is_float) == 1) return;
  *std::ranges::find_if(operands, is_float) = {.kind = isa::OperandKind::kInteger, .value = bits};
  std::erase_if(operands, is_float);
}

/// From `//## File "gemm.cu", line 12`.
isa::SourceLine source_in(std::string_view line) {
  const auto number = parse_unsigned(between(line, "\", line ", " "));
  return {std::string(between(line, "\"", "\", line ")), static_cast<unsigned>(number.value_or(0))};
}

/// nvcc finds its headers through its own folder, unless Debian has packaged them.
bool is_cudas_header(std::string_view file) {
  return file.find("/bin/../") != std::string_view::npos || file.starts_with("/usr/include/");
}

}  // namespace

std::map<std::string, std::vector<isa::Statement>> parse_disassembly(std::string_view text,
                                                                     const std::string& file) {
  std::map<std::string, std::vector<isa::Statement>> functions;
  std::vector<isa::Statement>* statements = nullptr;
  std::vector<std::string> labels;
  isa::SourceLine source;
  bool has_users_frame = false;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (consume(line, ".section\t")) {
      statements =
          consume(line, ".text.") ? &functions[std::string(line.substr(0, line.find(',')))] : nullptr;
      labels.clear();
      source = {};
    } else if (statements == nullptr || line.starts_with(".text.")) {
      continue;
    } else if (line.starts_with("//## File")) {
      // The calls that an instruction was inlined through, innermost first.
      if (!has_users_frame) source = source_in(line);
      has_users_frame = !is_cudas_header(source.file);
    } else if (line.starts_with("/* 0x")) {
      const auto upper = parse_unsigned(between(line, " ", " "));
      if (!upper || statements->empty())
        throw InputError({file}, "nvdisasm wrote the stray line " + quote(line));
      statements->back().control = control_of(*upper);
    } else if (line.starts_with("/*")) {
      statements->push_back(isa::parse_statement(instruction_in(line), {file}));
      restore_nan(statements->back(), line);
      statements->back().labels = std::exchange(labels, {});
      statements->back().source = source;
      has_users_frame = false;
    } else if (line.ends_with(':')) {
      labels.emplace_back(line.substr(0, line.size() - 1));
    }
  }
  return functions;
}

}  // namespace fiber::import
