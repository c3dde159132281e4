#include "tools/compiler/scoreboard_events.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "models/control/latencies.hpp"
#include "tools/compiler/control_margins.hpp"

namespace fiber::compiler {
namespace {

/// Each loop's first instruction, with those that lead back to it.
std::map<unsigned, std::vector<unsigned>> back_edges(const control::Code& code) {
  enum class State : std::uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(code.size());
  std::map<unsigned, std::vector<unsigned>> edges;
  states[0] = State::kOpen;
  for (std::vector<std::pair<unsigned, unsigned>> path{{0, 0}}; !path.empty();) {
    const unsigned at = path.back().first;
    if (path.back().second == code.successors[at].size()) {
      states[at] = State::kDone;
      path.pop_back();
      continue;
    }
    const unsigned next = code.successors[at][path.back().second++];
    if (states[next] == State::kOpen && code.profiles[at].kind != control::Kind::kReturn)
      edges[next].push_back(at);
    if (states[next] != State::kNew) continue;
    states[next] = State::kOpen;
    path.emplace_back(next, 0);
  }
  return edges;
}

/// A guess at how often each instruction runs.
std::vector<unsigned> frequencies(const control::Code& code) {
  constexpr unsigned kTrips = 8;
  constexpr unsigned kMost = kTrips * kTrips * kTrips * kTrips;
  std::vector<unsigned> result(code.size(), 1);
  std::vector<unsigned> loop_of(code.size(), code.size());
  for (auto& [header, pending] : back_edges(code)) {
    while (!pending.empty()) {
      const unsigned at = pending.back();
      pending.pop_back();
      if (std::exchange(loop_of[at], header) == header) continue;
      result[at] = std::min(kMost, result[at] * kTrips);
      if (at != header)
        pending.insert(pending.end(), code.predecessors[at].begin(), code.predecessors[at].end());
    }
  }
  return result;
}

class EventSearch {
 public:
  explicit EventSearch(const control::Code& code) : code_(code), meetings_(code.size()), seen_(code.size()) {}

  std::vector<Event> run() && {
    for (unsigned op = 0; op < code_.size(); ++op) {
      if (!control::reads_late(code_.profiles[op]) || code_.profiles[op].never_runs) continue;
      for (const bool results : {true, false})
        follow({op, results, control::usual_cycles(code_.profiles[op], results)});
    }
    const std::vector<unsigned> weights = frequencies(code_);
    for (unsigned at = 0; at < code_.size(); ++at) add_rivals(meetings_[at], weights[at]);
    return std::move(events_);
  }

 private:
  struct Step {
    unsigned at = 0;
    unsigned age = 0;  ///< in cycles
    bool same_guard = true;
    bool awaits = false;
  };
  /// An event that is under way at some instruction.
  struct Meeting {
    unsigned event = 0;
    unsigned cycles_left = 0;
    bool awaited = false;
  };

  /// Follows all paths from an instruction to those that await the event, and keeps it if there are any.
  void follow(Event event) {
    const control::Profile& first = code_.profiles[event.op];
    if (event.results && first.op_class == isa::OpClass::kStore) return;
    steps_.clear();
    go_on({event.op}, first);
    // It grows as it is read.
    for (std::size_t next = 0; next < steps_.size();) {
      Step& reached = steps_[next++];
      const Step step = reached;
      const control::Profile& op = code_.profiles[step.at];
      const bool exclusive = step.same_guard && first.has_opposite_guard(op);
      const control::Awaited awaited = exclusive ? control::Awaited{} : safely_awaited(first, op);
      // A wait for the results is one for the sources too.
      reached.awaits = event.results ? awaited.results : awaited.sources && !awaited.results;
      if (reached.awaits) event.waiters.push_back(step.at);
      if (!awaited.results && (event.results || !awaited.sources)) go_on(step, first);
    }
    for (const Step& step : steps_) seen_[step.at] = {};
    if (event.waiters.empty()) return;
    for (const Step& step : steps_) note_meeting(event, step);
    events_.push_back(std::move(event));
  }

  void go_on(const Step& from, const control::Profile& first) {
    const control::Profile& op = code_.profiles[from.at];
    const bool same_guard = from.same_guard && first.guard && !op.changes_guard_of(first);
    for (const unsigned next : code_.successors[from.at]) {
      if (!std::exchange(seen_[next][same_guard ? 1 : 0], true))
        steps_.push_back({next, from.age + control::cycles_of(op.control), same_guard});
    }
  }

  /// Latencies have long tails, so an event is written off only at several times its usual one.
  void note_meeting(const Event& event, const Step& step) {
    constexpr unsigned kTail = 4;
    const unsigned usual = event.usual_cycles;
    if (step.age > kTail * usual && !step.awaits) return;
    const unsigned left = usual * usual / (usual + step.age);
    meetings_[step.at].push_back({static_cast<unsigned>(events_.size()), left, step.awaits});
  }

  void add_rivals(const std::vector<Meeting>& meetings, std::uint64_t weight) {
    unsigned unavoidable = 0;
    for (const Meeting& one : meetings)
      unavoidable = std::max(unavoidable, one.awaited ? one.cycles_left : 0);
    for (const Meeting& one : meetings) {
      if (!one.awaited) continue;
      for (const Meeting& other : meetings) {
        if (other.cycles_left <= unavoidable) continue;
        const std::uint64_t cost = weight * (other.cycles_left - unavoidable);
        events_[one.event].rivals[other.event] += cost;
        events_[other.event].rivals[one.event] += cost;
      }
    }
  }

  const control::Code& code_;
  std::vector<Event> events_;
  std::vector<std::vector<Meeting>> meetings_;
  std::vector<Step> steps_;
  std::vector<std::array<bool, 2>> seen_;  ///< by `same_guard`
};

}  // namespace

std::vector<Event> find_events(const control::Code& code) { return EventSearch(code).run(); }

}  // namespace fiber::compiler
