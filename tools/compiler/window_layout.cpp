#include "tools/compiler/window_layout.hpp"

#include <algorithm>
#include <numeric>

#include "models/base/rounding.hpp"
#include "tools/compiler/uniform_values.hpp"

namespace fiber::compiler {
namespace {

struct Hole {
  unsigned start = 0;
  unsigned size = 0;
};

std::vector<Hole> holes_in(const RegisterRows& taken) {
  std::vector<Hole> holes;
  for (unsigned row = 0; row < taken.size(); ++row) {
    if (taken[row]) continue;
    if (row == 0 || taken[row - 1]) holes.push_back({row, 0});
    ++holes.back().size;
  }
  return holes;
}

/// Each window goes in the first hole with room, the largest windows first.
std::optional<std::vector<unsigned>> fill_holes(const std::vector<unsigned>& sizes,
                                                const RegisterRows& taken) {
  std::vector<unsigned> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](unsigned i) { return sizes[i]; });
  std::vector<Hole> holes = holes_in(taken);
  std::vector<unsigned> starts(sizes.size());
  for (const unsigned i : order) {
    if (sizes[i] == 0) continue;
    const auto hole = std::ranges::find_if(holes, [&](const Hole& each) { return each.size >= sizes[i]; });
    if (hole == holes.end()) return std::nullopt;
    starts[i] = hole->start;
    *hole = {hole->start + sizes[i], hole->size - sizes[i]};
  }
  return starts;
}

std::optional<WindowLayout> layout_by_row(const std::vector<unsigned>& sizes, const TakenRegisters& taken) {
  std::vector<unsigned> rows(divide_rounding_up(sizes.size(), kSubpartitions));
  for (unsigned weft = 0; weft < sizes.size(); ++weft) {
    rows[weft / kSubpartitions] = std::max(rows[weft / kSubpartitions], sizes[weft]);
  }
  const auto starts =
      fill_holes(rows, std::reduce(taken.begin(), taken.end(), RegisterRows{}, std::bit_or{}));
  if (!starts) return std::nullopt;
  WindowLayout layout;
  for (unsigned weft = 0; weft < sizes.size(); ++weft) {
    layout.starts.push_back((*starts)[weft / kSubpartitions]);
    layout.sizes.push_back(rows[weft / kSubpartitions]);
  }
  return layout;
}

std::optional<WindowLayout> layout_by_weft(const std::vector<unsigned>& sizes, const TakenRegisters& taken) {
  WindowLayout layout{.starts = sizes, .sizes = sizes, .by_row = false};
  for (unsigned subpartition = 0; subpartition < kSubpartitions; ++subpartition) {
    std::vector<unsigned> own;
    for (unsigned weft = subpartition; weft < sizes.size(); weft += kSubpartitions)
      own.push_back(sizes[weft]);
    const auto starts = fill_holes(own, taken.at(subpartition));
    if (!starts) return std::nullopt;
    for (unsigned row = 0; row < own.size(); ++row) {
      layout.starts[row * kSubpartitions + subpartition] = (*starts)[row];
    }
  }
  return layout;
}

/// From `key` on, the window is key * size + base.
struct WindowStretch {
  unsigned key = 0;
  unsigned size = 0;
  std::int64_t base = 0;
};

/// A weft's key is its row, plus 64 times its subpartition where those differ.
std::vector<WindowStretch> stretches_of(const WindowLayout& layout) {
  std::vector<WindowStretch> stretches;
  for (unsigned subpartition = 0; subpartition < (layout.by_row ? 1 : kSubpartitions); ++subpartition) {
    for (unsigned weft = subpartition; weft < layout.sizes.size(); weft += kSubpartitions) {
      const unsigned key = subpartition * kMaxWeftsPerSubpartition + weft / kSubpartitions;
      const WindowStretch own{key, layout.sizes[weft],
                              layout.starts[weft] - std::int64_t{key} * layout.sizes[weft]};
      if (stretches.empty() || stretches.back().size != own.size || stretches.back().base != own.base) {
        stretches.push_back(own);
      }
    }
  }
  return stretches;
}

}  // namespace

unsigned end_of(const std::vector<TensorMap>& tensors) {
  unsigned end = 0;
  for (const TensorMap& tensor : tensors) {
    if (tensor.registers != 0) end = std::max(end, tensor.first + tensor.registers);
  }
  return end;
}

TakenRegisters taken_in(const std::vector<TensorMap>& tensors, unsigned phase) {
  TakenRegisters taken;
  for (const TensorMap& tensor : tensors) {
    if (tensor.registers == 0 || std::ranges::count(tensor.phases, phase) == 0) continue;
    const unsigned end =
        std::min(round_up(tensor.first + tensor.registers, kWindowGranule), kRegistersPerSubpartition);
    for (const unsigned subpartition : tensor.subpartitions) {
      for (unsigned row = tensor.first - tensor.first % kWindowGranule; row < end; ++row) {
        taken.at(subpartition).set(row);
      }
    }
  }
  return taken;
}

std::optional<WindowLayout> lay_out_windows(const std::vector<unsigned>& sizes, const TakenRegisters& taken) {
  std::optional<WindowLayout> layout = layout_by_row(sizes, taken);
  return layout ? layout : layout_by_weft(sizes, taken);
}

std::vector<Op> window_setup(const OpMaker& make, const WindowLayout& layout) {
  const isa::OperandText key = uniform_register(0);
  const isa::OperandText window = uniform_register(1);
  const isa::OperandText size = uniform_register(2);
  const isa::OperandText zero = uniform_register(isa::kURZ);
  const isa::OperandText always = uniform_predicate(isa::kPT);
  std::vector<Op> ops{make("S2UR", {window, name_operand("SR_WEFTID")}),
                      make("USHF.R.U32.HI", {key, zero, immediate(2), window})};
  if (!layout.by_row) {
    ops.push_back(uniform_and(make, window, window, kSubpartitions - 1));
    ops.push_back(make("UIMAD", {key, window, immediate(kMaxWeftsPerSubpartition), key}));
  }
  for (const WindowStretch& stretch : stretches_of(layout)) {
    std::optional<isa::OperandText> guard;
    if (stretch.key > 0) {
      guard = uniform_predicate(0);
      ops.push_back(make("UISETP.GE.U32.AND", {*guard, always, key, immediate(stretch.key), always}));
    }
    ops.push_back(make("UMOV", {size, immediate(stretch.size)}));
    ops.push_back(make("UIMAD", {window, key, size, immediate(stretch.base)}, guard));
  }
  ops.push_back(make("SETWINDOW", {window}));
  return ops;
}

}  // namespace fiber::compiler
