#include "tools/compiler/pool_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "models/base/rounding.hpp"

namespace fiber::compiler {
namespace {

bool varies(const Tensor& tensor, const std::vector<const Access*>& accesses, unsigned dimension) {
  return std::ranges::any_of(accesses, [&](const Access* access) {
    const bool needs_view = tensor.homes || access->on_bits();
    return needs_view && dimension < access->subscripts.size() &&
           !access->subscripts[dimension].terms.empty();
  });
}

/// Gives strides to the dimensions that do not decide the home. Returns the registers that they span.
unsigned lay_out_slab(const Tensor& tensor, const std::vector<const Access*>& accesses, Layout& layout) {
  const bool masked =
      std::ranges::any_of(accesses, [](const Access* access) { return access->mask.has_value(); });
  unsigned span = layout.words;
  // A dimension that needs padding goes outermost, where it needs least.
  std::vector<unsigned> postponed;
  for (auto d = static_cast<unsigned>(tensor.extents.size()); d-- > 0;) {
    if (tensor.extents[d] == 1 || (tensor.homes && std::ranges::count(tensor.homes->dimensions, d) != 0))
      continue;
    if (varies(tensor, accesses, d) && span % kViewStep != 0) {
      postponed.push_back(d);
      continue;
    }
    layout.strides[d] = span;
    // A mask's row must not straddle two blocks.
    span *= masked && d + 1 == tensor.extents.size() ? std::bit_ceil(tensor.extents[d]) : tensor.extents[d];
  }
  for (const unsigned d : postponed) {
    layout.strides[d] = round_up(span, kViewStep);
    span = layout.strides[d] * tensor.extents[d];
  }
  return round_up(span, kViewStep);
}

unsigned key_of(const Layout& layout, const std::vector<unsigned>& subscripts) {
  unsigned key = 0;
  for (std::size_t d = 0; d < subscripts.size(); ++d) key += subscripts[d] * layout.key_strides[d];
  return key % layout.table.size();
}

/// Slabs follow one another in each subpartition. Returns the registers of the fullest.
unsigned stack_slabs(const Tensor& tensor, const Homes& homes, unsigned slab, Layout& layout) {
  unsigned keys = 1;
  std::for_each(homes.dimensions.rbegin(), homes.dimensions.rend(), [&](unsigned d) {
    layout.key_strides[d] = keys;
    keys *= tensor.extents[d];
  });
  std::array<unsigned, kSubpartitions> rows{};
  layout.table.clear();
  for (const unsigned home : homes.subpartitions) {
    layout.table.push_back(home * kRegistersPerSubpartition + rows.at(home));
    rows.at(home) += slab;
  }
  layout.table.resize(std::bit_ceil(keys));
  return std::ranges::max(rows);
}

/// Arithmetic is quicker than a look-up, and lets accesses to several homes share a view.
void drop_table_if_linear(const Tensor& tensor, const Homes& homes, Layout& layout) {
  Layout linear{layout.table.front(), layout.words, layout.strides,
                std::vector<unsigned>(layout.strides.size())};
  for (const unsigned d : homes.dimensions) {
    linear.strides[d] = (layout.table[layout.key_strides[d]] - layout.table.front()) % kVectorRegisters;
  }
  for (unsigned element = 0; element < tensor.elements(); ++element) {
    const std::vector<unsigned> subscripts = tensor.subscripts_of(element);
    if (register_of(linear, subscripts) != register_of(layout, subscripts)) return;
  }
  layout = linear;
}

}  // namespace

Layout layout_of(const Tensor& tensor, const std::vector<const Access*>& accesses) {
  const std::vector<unsigned> zeros(tensor.extents.size());
  Layout layout{.words = tensor.homes ? tensor.words : 1, .strides = zeros, .key_strides = zeros};
  unsigned rows = lay_out_slab(tensor, accesses, layout);
  if (tensor.homes) {
    rows = stack_slabs(tensor, *tensor.homes, rows, layout);
    drop_table_if_linear(tensor, *tensor.homes, layout);
  }
  if (const unsigned room = tensor.homes ? kRegistersPerSubpartition : kVectorRegisters; rows > room) {
    throw InputError(
        tensor.place(),
        fmt::format("this pool needs {} registers in {}, which has {}\n"
                    "  hint: an element lies in the subpartition that writes it, and a subscript that is "
                    "known only at run time steps by at least {} registers",
                    rows, tensor.homes ? "one subpartition" : "the SM", room, kViewStep));
  }
  for (unsigned element = 0; element < tensor.elements(); ++element) {
    const unsigned first = register_of(layout, tensor.subscripts_of(element));
    for (unsigned word = 0; word < layout.words; ++word) layout.registers.set(first + word);
  }
  return layout;
}

unsigned register_of(const Layout& layout, const std::vector<unsigned>& subscripts) {
  unsigned address = layout.origin + layout.table[key_of(layout, subscripts)];
  for (std::size_t d = 0; d < subscripts.size(); ++d) address += subscripts[d] * layout.strides[d];
  return address % kVectorRegisters;
}

}  // namespace fiber::compiler
