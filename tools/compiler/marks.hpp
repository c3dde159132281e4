// Finding fiber.cuh's marks (include/fiber/marks.h) among the instructions.
#pragma once

#include <optional>

#include "tools/compiler/include/fiber/marks.h"
#include "tools/compiler/known_values.hpp"

namespace fiber::compiler {

inline constexpr unsigned kRegisterBytes = 4;

struct Mark {
  marks::Kind kind = marks::Kind::kData;
  Sum argument;
  /// The argument's constant as the source has it, even if nvcc has added some of it to a term.
  std::int32_t offset = 0;
};

std::optional<Mark> mark_of(const Op& op, const KnownValues& values);

/// By an LDS or an STS.
unsigned words_moved_by(const Op& op);

/// For a mark whose constants nvcc has turned into run-time values.
[[noreturn]] void refuse_merged_mark(const Op& op);

}  // namespace fiber::compiler
