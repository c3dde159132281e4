#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "tools/compiler/pool_access.hpp"

namespace fiber::compiler {
namespace {

/// The first write that may name an element.
struct Writer {
  unsigned weft = 0;
  unsigned line = 0;

  [[nodiscard]] unsigned subpartition() const { return weft % kSubpartitions; }
};

using Writers = std::vector<std::optional<Writer>>;

/// Nothing if those dimensions do not decide the writer's subpartition.
std::optional<Homes> homes_by(const Tensor& tensor, const Writers& writers, unsigned dimensions) {
  Homes homes;
  unsigned keys = 1;
  for_each_bit(dimensions, [&](unsigned d) {
    homes.dimensions.push_back(d);
    keys *= tensor.extents[d];
  });
  std::vector<std::optional<unsigned>> found(keys);
  unsigned turn = 0;
  for (unsigned element = 0; element < writers.size(); ++element) {
    const std::optional<Writer>& writer = writers[element];
    if (!writer) continue;
    const std::vector<unsigned> subscripts = tensor.subscripts_of(element);
    unsigned key = 0;
    for (const unsigned d : homes.dimensions) key = key * tensor.extents[d] + subscripts[d];
    if (found[key].value_or(writer->subpartition()) != writer->subpartition()) return std::nullopt;
    found[key] = writer->subpartition();
    turn = writer->subpartition() - key;
  }
  // Keys that nobody writes go round the subpartitions, as the others most often do.
  for (unsigned key = 0; key < keys; ++key)
    homes.subpartitions.push_back(found[key].value_or((key + turn) % kSubpartitions));
  return homes;
}

/// The fewer the dimensions, the more accesses share a view.
std::optional<Homes> simplest_homes(const Tensor& tensor, const Writers& writers) {
  std::vector<unsigned> choices(1U << tensor.extents.size());
  std::iota(choices.begin(), choices.end(), 0);
  std::ranges::stable_sort(choices, {}, [](unsigned dimensions) { return std::popcount(dimensions); });
  std::optional<Homes> homes;
  for (auto choice = choices.begin(); !homes; ++choice) homes = homes_by(tensor, writers, *choice);
  return homes;
}

void localise(const Function& function, Tensor& tensor, const std::vector<const Access*>& accesses) {
  Writers writers(tensor.elements());
  std::array<Elements, kSubpartitions> written;
  for (const Access* access : accesses) {
    if (access->kind != Access::Kind::kWrite) continue;
    for (const Use& use : access->uses) {
      const Writer writer{use.weft, access->op(function).place().line};
      const Elements added = use.elements & ~written.at(writer.subpartition());
      written.at(writer.subpartition()) |= added;
      for (unsigned element = 0; added.any() && element < writers.size(); ++element) {
        if (!added.test(element)) continue;
        if (const std::optional<Writer> first = std::exchange(writers[element], writer)) {
          tensor.why_homeless = fmt::format(
              "weft {} at line {} and weft {} at line {} may write one element from two subpartitions",
              first->weft, first->line, writer.weft, writer.line);
          return;
        }
      }
    }
  }
  if (std::ranges::any_of(written, [](const Elements& elements) { return elements.any(); }))
    tensor.homes = simplest_homes(tensor, writers);
}

}  // namespace

void localise_writes(const Function& function, Pool& pool) {
  for (unsigned t = 0; t < pool.tensors.size(); ++t) localise(function, pool.tensors[t], pool.accesses_to(t));
}

}  // namespace fiber::compiler
