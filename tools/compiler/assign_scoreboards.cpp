#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "tools/compiler/instruction_graph.hpp"
#include "tools/compiler/latencies.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

using isa::OpClass;

/// A guess, which only guides which events share a scoreboard.
constexpr unsigned kCyclesPerInstruction = 2;

/// Something to wait for: that an instruction has read its sources, or written its results.
struct Event {
  unsigned op = 0;
  bool results = false;
  std::map<unsigned, unsigned>
      flight;         ///< the instructions that can issue before it is awaited, and how far on
  unsigned lead = 0;  ///< how far on it is first awaited
  std::uint8_t scoreboard = isa::kNoScoreboard;
};

/// Follows all paths from an instruction to those that await the event. Nothing if none does.
std::optional<Event> event_of(const InstructionGraph& graph, unsigned op, bool results) {
  Event event{.op = op, .results = results};
  std::optional<unsigned> lead;
  for (std::deque<std::pair<unsigned, unsigned>> pending{{op, 0}}; !pending.empty(); pending.pop_front()) {
    const auto [from, distance] = pending.front();
    for (const unsigned next : graph.successors[from]) {
      const Awaited awaited = awaited_of(*graph.ops[op], *graph.ops[next]);
      // A wait for the results is one for the sources too.
      if (results ? awaited.results : awaited.sources && !awaited.results) lead = lead.value_or(distance + 1);
      if (awaited.results || (!results && awaited.sources)) continue;
      if (event.flight.try_emplace(next, distance + 1).second) pending.emplace_back(next, distance + 1);
    }
  }
  if (!lead) return std::nullopt;
  event.lead = *lead;
  return event;
}

class ScoreboardAssignment {
 public:
  explicit ScoreboardAssignment(Function& function) : graph_(function) {}

  void run(std::uint8_t reserved) {
    for (unsigned op = 0; op < graph_.ops.size(); ++op) {
      if (graph_.ops[op]->fixed_latency()) continue;
      for (const bool results : {true, false}) {
        if (std::optional<Event> event = event_of(graph_, op, results)) events_.push_back(*std::move(event));
      }
    }
    // The slow ones choose first, since a quick one suffers most from sharing with them.
    std::ranges::stable_sort(events_, std::greater{}, [&](const Event& event) { return duration(event); });
    for (Event& event : events_) choose_scoreboard(event, reserved);
    place_waits();
  }

 private:
  [[nodiscard]] unsigned duration(const Event& event) const {
    return usual_cycles(*graph_.ops[event.op], event.results) / kCyclesPerInstruction;
  }

  /// The work that is held up if `second` issues while `first` is in flight, with the same scoreboard:
  /// whichever is awaited sooner then waits for the other too.
  [[nodiscard]] unsigned delay(const Event& first, const Event& second) const {
    const auto issue = first.flight.find(second.op);
    if (issue == first.flight.end() && first.op != second.op) return 0;
    const unsigned start = first.op == second.op ? 0 : issue->second;
    // Each is when it is awaited, and when it is done.
    const std::pair one{first.lead, duration(first)};
    const std::pair other{start + second.lead, start + duration(second)};
    const auto [sooner, later] = std::minmax(one, other);
    const unsigned resumed = std::max(sooner.first, sooner.second);
    return later.second > resumed ? std::min(later.second - resumed, later.first - sooner.first) : 0;
  }

  void choose_scoreboard(Event& event, std::uint8_t reserved) {
    std::array<unsigned, isa::kScoreboards> cost{};
    for (const Event& other : events_) {
      if (other.scoreboard == isa::kNoScoreboard) continue;
      cost[other.scoreboard] = std::max({cost[other.scoreboard], delay(event, other), delay(other, event)});
    }
    for_each_bit(reserved, [&](unsigned scoreboard) { cost[scoreboard] = ~0U; });
    event.scoreboard = static_cast<std::uint8_t>(std::ranges::min_element(cost) - cost.begin());
    isa::Control& control = graph_.ops[event.op]->control();
    (event.results ? control.write_scoreboard : control.read_scoreboard) = event.scoreboard;
  }

  /// Adds the waits that the instruction needs, and turns the events pending before it into those after it.
  void step(unsigned at, BitSet& pending) const {
    isa::Control& control = graph_.ops[at]->control();
    const std::vector<unsigned> before = pending.members();
    for (const bool results : {true, false}) {
      for (const unsigned e : before) {
        const Event& event = events_[e];
        if (event.results != results) continue;
        const Awaited awaited = awaited_of(*graph_.ops[event.op], *graph_.ops[at]);
        const isa::Control& source = graph_.ops[event.op]->control();
        const bool needed =
            results ? awaited.results || (awaited.sources && source.read_scoreboard == isa::kNoScoreboard)
                    : awaited.sources && !waits_for(control, source.write_scoreboard);
        if (needed) control.wait_mask |= 1U << event.scoreboard;
      }
    }
    for (const unsigned e : before) {
      const Event& event = events_[e];
      if (waits_for(control, event.scoreboard) ||
          waits_for(control, graph_.ops[event.op]->control().write_scoreboard)) {
        pending.erase(e);
      }
    }
    for (unsigned e = 0; e < events_.size(); ++e) {
      if (events_[e].op == at) pending.insert(e);
    }
  }

  static bool waits_for(const isa::Control& control, std::uint8_t scoreboard) {
    return (control.wait_mask >> scoreboard & 1) != 0;
  }

  void place_waits() {
    std::vector<BitSet> pending(graph_.ops.size(), BitSet(events_.size()));
    for (bool changed = true; changed;) {
      changed = false;
      for (unsigned at = 0; at < graph_.ops.size(); ++at) {
        BitSet after = pending[at];
        step(at, after);
        for (const unsigned next : graph_.successors[at])
          changed |= pending[next].insert_all(after) && next <= at;
      }
    }
  }

  InstructionGraph graph_;
  std::vector<Event> events_;
};

/// Clears what ptxas chose. Returns the scoreboards that count groups of copies, which keep their meaning.
std::uint8_t clear_scoreboards(Function& function) {
  std::uint8_t reserved = 0;
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.op_class() == OpClass::kAsyncCommit) reserved |= 1U << op.control().write_scoreboard;
    }
  }
  for (Block& block : function.blocks) {
    std::erase_if(block.ops, [&](const Op& op) {
      return op.op_class() == OpClass::kDependence && (reserved >> op.operand(0).index & 1) == 0;
    });
    for (Op& op : block.ops) {
      isa::Control& control = op.control();
      control.wait_mask = 0;
      control.read_scoreboard = isa::kNoScoreboard;
      if (op.op_class() != OpClass::kAsyncCommit) control.write_scoreboard = isa::kNoScoreboard;
    }
  }
  return reserved & ((1U << isa::kScoreboards) - 1);
}

}  // namespace

void assign_scoreboards(Function& function) {
  const std::uint8_t reserved = clear_scoreboards(function);
  ScoreboardAssignment(function).run(reserved);
}

}  // namespace fiber::compiler
