#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "models/base/rounding.hpp"
#include "tools/compiler/phase_graph.hpp"
#include "tools/compiler/pool_layout.hpp"

namespace fiber::compiler {
namespace {

/// From the phase of a use to that of another. A tensor comes to life on all ways into a phase or on none, so
/// that its bits can be emptied there.
std::vector<unsigned> live_phases(const PhaseGraph& graph, const std::vector<const Access*>& accesses) {
  BitSet used(graph.size());
  for (const Access* access : accesses) {
    for (const Use& use : access->uses) used.insert(use.phase);
  }
  for (bool grew = true; grew;) {
    BitSet live = graph.from(used);
    live.keep_only(graph.towards(used));
    grew = used.insert_all(live);
    for (const unsigned phase : live.members()) {
      if (graph.is_entered_from(phase, live)) grew |= used.insert_all(graph.predecessors(phase));
    }
  }
  return used.members();
}

/// One more than its highest register in any stretch of `size`.
unsigned span_of(const Elements& registers, unsigned size) {
  unsigned span = 0;
  for (unsigned address = 0; address < kVectorRegisters; ++address) {
    if (registers.test(address)) span = std::max(span, address % size + 1);
  }
  return round_up(span, kViewStep);
}

class PoolAllocator {
 public:
  explicit PoolAllocator(Pool& pool) : pool_(pool), has_bits_(pool.tensors.size()) {
    for (const Access& access : pool.accesses) {
      if (access.on_bits()) has_bits_.insert(access.tensor);
    }
  }

  /// Values go from the bottom of the subpartitions up. Bits need no storage, so a tensor that has only those
  /// takes them from the top of the SM down, where the wefts' own registers are.
  TensorMap place(unsigned t) {
    Tensor& tensor = pool_.tensors[t];
    const unsigned room = tensor.homes ? kRegistersPerSubpartition : kVectorRegisters;
    const unsigned span = span_of(tensor.layout.registers, room);
    const unsigned step = has_bits_.contains(t) ? std::min(kBitBlock, std::bit_ceil(span)) : kViewStep;
    const Elements taken = registers_beside(t);
    for (unsigned i = 0; i + span <= room; i += step) {
      const unsigned first = tensor.homes ? i : (room - span - i) / step * step;
      if ((tensor.layout.registers << first & taken).any()) continue;
      tensor.layout.origin += first;
      tensor.layout.registers <<= first;
      placed_.push_back(t);
      return map_of(tensor, first, span);
    }
    std::string others;
    for (const unsigned other : placed_) {
      if (meet(t, other))
        others += fmt::format("{}{}", others.empty() ? "" : ", ", pool_.tensors[other].source.line);
    }
    throw InputError(tensor.place(),
                     fmt::format("this pool's {} registers in {} do not fit beside the pools at lines {}",
                                 span, tensor.homes ? "a subpartition" : "the SM", others));
  }

 private:
  [[nodiscard]] bool meet(unsigned t, unsigned other) const {
    const Tensor& a = pool_.tensors[t];
    const Tensor& b = pool_.tensors[other];
    const bool both_hold = (a.homes && b.homes) || (has_bits_.contains(t) && has_bits_.contains(other));
    return both_hold && std::ranges::find_first_of(a.phases, b.phases) != a.phases.end();
  }

  [[nodiscard]] Elements registers_beside(unsigned t) const {
    Elements taken;
    for (const unsigned other : placed_) {
      if (meet(t, other)) taken |= pool_.tensors[other].layout.registers;
    }
    return taken;
  }

  static TensorMap map_of(const Tensor& tensor, unsigned first, unsigned span) {
    TensorMap map{.source = tensor.source, .phases = tensor.phases};
    for (const unsigned extent : tensor.extents) map.shape += fmt::format("[{}]", extent);
    if (tensor.words > 1)
      map.shape += fmt::format("{}{} words", map.shape.empty() ? "" : " of ", tensor.words);
    if (!tensor.homes) return map;
    map.first = first;
    map.registers = span;
    for (unsigned s = 0; s < kSubpartitions; ++s) {
      if (std::ranges::count(tensor.homes->subpartitions, s) != 0) map.subpartitions.push_back(s);
    }
    return map;
  }

  Pool& pool_;
  BitSet has_bits_;
  std::vector<unsigned> placed_;
};

}  // namespace

std::vector<TensorMap> allocate_pool(const Function& function, Pool& pool) {
  const PhaseGraph graph(function);
  for (unsigned t = 0; t < pool.tensors.size(); ++t) {
    pool.tensors[t].phases = live_phases(graph, pool.accesses_to(t));
    pool.tensors[t].layout = layout_of(pool.tensors[t], pool.accesses_to(t));
  }
  // The longest lived go lowest, so that the others leave their room in one piece.
  std::vector<unsigned> order(pool.tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](unsigned t) {
    const Tensor& tensor = pool.tensors[t];
    return std::tuple(tensor.homes.has_value(), tensor.phases.size(),
                      span_of(tensor.layout.registers, kRegistersPerSubpartition));
  });
  PoolAllocator allocator(pool);
  std::vector<TensorMap> maps(order.size());
  for (const unsigned t : order) maps[t] = allocator.place(t);
  return maps;
}

}  // namespace fiber::compiler
