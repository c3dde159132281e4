#include <fmt/core.h>

#include "tools/compiler/divergence.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

constexpr std::string_view kUniformHint =
    "hint: derive it from fiber::weft(), or pass it through fiber::uniform()";

/// What a weft does as one, in the user's words. Empty for anything else.
std::string_view collective_name(const Op& op) {
  switch (op.op_class()) {
    case isa::OpClass::kBitWait: return "wait";
    case isa::OpClass::kBitSet: return "set";
    case isa::OpClass::kSetFiberNum: return "setfibernum";
    default: return {};
  }
}

}  // namespace

void check_uniformity(const Function& function) {
  const Divergence divergence(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    for (const Op& op : function.blocks[b].ops) {
      if (op.needs_uniform_source() && divergence.varying_sources.contains(&op)) {
        throw InputError(op.place(),
                         fmt::format("this pool index or mask may differ between the lanes of a weft\n  {}",
                                     kUniformHint));
      }
      if (!collective_name(op).empty() &&
          (divergence.diverged.contains(b) || divergence.varying_guards.contains(&op))) {
        throw InputError(op.place(),
                         fmt::format("this {} is under a condition that may differ between the lanes of a "
                                     "weft\n  {}",
                                     collective_name(op), kUniformHint));
      }
    }
  }
}

}  // namespace fiber::compiler
