#include <algorithm>
#include <map>

#include "tools/compiler/instruction_graph.hpp"
#include "tools/compiler/latencies.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

constexpr unsigned kLongestStall = 15;
constexpr unsigned kLongestStallWithoutYield = 11;

bool waits_on_scoreboard_of(const Op& setter, const Op& waiter) {
  const unsigned raised = 1U << setter.control().write_scoreboard | 1U << setter.control().read_scoreboard;
  const unsigned counted = waiter.op_class() == isa::OpClass::kDependence ? 1U << waiter.operand(0).index : 0;
  return (raised & (waiter.control().wait_mask | counted)) != 0;
}

unsigned distance_between(const Op& earlier, const Op& later) {
  return std::max({required_distance(earlier, later), issue_interval(earlier, later),
                   waits_on_scoreboard_of(earlier, later) ? kScoreboardDistance : 0});
}

/// The stall that `previous` needs for the sake of `later`, which follows it, over all paths that lead there.
unsigned stall_for(const InstructionGraph& graph, const std::vector<unsigned>& stalls, unsigned previous,
                   const Op& later) {
  unsigned stall = 0;
  std::map<unsigned, unsigned> ages;  // the fewest cycles from an instruction's issue to that of `previous`
  for (std::vector<std::pair<unsigned, unsigned>> pending{{previous, 0}}; !pending.empty();) {
    const auto [at, age] = pending.back();
    pending.pop_back();
    if (age >= kLongestDistance || (ages.contains(at) && ages[at] <= age)) continue;
    ages[at] = age;
    stall = std::max(stall + age, distance_between(*graph.ops[at], later)) - age;
    for (const unsigned earlier : graph.predecessors[at])
      pending.emplace_back(earlier, age + stalls[earlier]);
  }
  return stall;
}

void set_stall(Op& op, unsigned stall) {
  op.control().stall = static_cast<std::uint8_t>(stall);
  op.control().yield = stall > kLongestStallWithoutYield;
}

}  // namespace

void assign_stalls(Function& function) {
  const InstructionGraph graph(function);
  std::vector<unsigned> stalls;
  for (const Op* op : graph.ops) stalls.push_back(least_stall(*op));
  // Stalls only grow, so a distance that is met stays met.
  for (unsigned at = 0; at < graph.ops.size(); ++at) {
    for (const unsigned previous : graph.predecessors[at]) {
      stalls[previous] = std::max(stalls[previous], stall_for(graph, stalls, previous, *graph.ops[at]));
    }
  }
  auto stall = stalls.begin();
  for (Block& block : function.blocks) {
    std::vector<Op> ops;
    for (Op& op : block.ops) {
      set_stall(op, std::min(*stall, kLongestStall));
      ops.push_back(op);
      // A NOP takes the rest. After a branch it would be on one path only.
      if (*stall > kLongestStall) {
        Op filler = function.maker_for(op)("NOP", {});
        set_stall(filler, *stall - kLongestStall);
        ops.insert(jumps(op) ? ops.end() - 1 : ops.end(), filler);
      }
      ++stall;
    }
    block.ops = std::move(ops);
  }
}

}  // namespace fiber::compiler
