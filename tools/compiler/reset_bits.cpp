#include <algorithm>

#include "tools/compiler/phase_graph.hpp"
#include "tools/compiler/pool_layout.hpp"

namespace fiber::compiler {
namespace {

/// The registers of the tensors that start in this phase, whose bits an earlier phase may have changed.
Elements stale_bits(const PhaseGraph& graph, const Pool& pool, unsigned phase) {
  const BitSet earlier = graph.towards(graph.predecessors(phase));
  Elements starting;
  Elements used;
  for (unsigned t = 0; t < pool.tensors.size(); ++t) {
    if (std::ranges::none_of(pool.accesses_to(t), &Access::on_bits)) continue;
    BitSet live(graph.size());
    for (const unsigned p : pool.tensors[t].phases) live.insert(p);
    if (live.contains(phase) && !graph.is_entered_from(phase, live))
      starting |= pool.tensors[t].layout.registers;
    live.keep_only(earlier);
    if (!live.members().empty()) used |= pool.tensors[t].layout.registers;
  }
  return starting & used;
}

/// Weft 0 does it, and the others wait.
std::vector<Op> emptying(Function& function, const OpMaker& make, const Elements& registers) {
  const isa::OperandText weft = vector_register(function.add_tuple(File::kVector));
  const isa::OperandText always{.kind = isa::OperandKind::kPredicate, .index = isa::kPT};
  isa::OperandText is_first = always;
  is_first.index = static_cast<std::uint16_t>(function.add_tuple(File::kPredicate));
  std::vector<Op> ops{make("S2R", {weft, name_operand("SR_WEFTID")}),
                      make("ISETP.EQ.AND", {is_first, always, weft, vector_register(isa::kRZ), always}),
                      make("SETVIEW", {immediate(0)})};
  for (unsigned first = 0; first < kVectorRegisters; first += kBitBlock) {
    const auto mask = static_cast<std::int64_t>((registers >> first & Elements(~0U)).to_ulong());
    if (mask != 0)
      ops.push_back(make("DEPBAR.SET.EMPTY", {shared_register(first), immediate(mask)}, is_first));
  }
  ops.push_back(make("BAR.SYNC", {immediate(0)}));
  return ops;
}

}  // namespace

void reset_bits(Function& function, const Pool& pool) {
  const PhaseGraph graph(function);
  for (unsigned phase = graph.size(); phase-- > 0;) {
    const Elements stale = stale_bits(graph, pool, phase);
    if (stale.none()) continue;
    const unsigned opener = graph.opener(phase);
    Block block{.ops = emptying(function, function.maker_for(function.blocks[opener].ops.back()), stale)};
    // The block right after a SETFIBERNUM is kept for the windows.
    function.blocks.insert(function.blocks.begin() + opener + 2, std::move(block));
  }
  function.connect();
}

}  // namespace fiber::compiler
