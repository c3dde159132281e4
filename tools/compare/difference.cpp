#include "tools/compare/difference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "models/base/text.hpp"

namespace fiber::compare {
namespace {

template <class Value>
Change<Value> change_of(const std::string& key, const std::map<std::string, Value>& a,
                        const std::map<std::string, Value>& b) {
  Change<Value> change{key};
  if (a.contains(key)) change.a = a.at(key);
  if (b.contains(key)) change.b = b.at(key);
  return change;
}

template <class Value>
std::vector<Change<Value>> changes_of(const std::map<std::string, Value>& a,
                                      const std::map<std::string, Value>& b) {
  std::map<std::string, Value> either = a;
  either.insert(b.begin(), b.end());
  std::vector<Change<Value>> changes;
  for (const auto& entry : either) {
    Change<Value> change = change_of(entry.first, a, b);
    if (change.a != change.b) changes.push_back(std::move(change));
  }
  return changes;
}

double size_of(const Change<double>& change) { return std::abs(delta_of(change)); }

/// A half ranks with a double.
double relative_size_of(const Change<double>& change) {
  return size_of(change) / std::max(std::abs(change.a.value_or(0)), std::abs(change.b.value_or(0)));
}

void sort_by(std::vector<Change<double>>& changes, double (*size)(const Change<double>&)) {
  std::ranges::stable_sort(changes, std::greater(), size);
}

/// Gives an instruction's place, or nothing if it has none.
using PlaceOf = std::string (*)(const SavedInstruction&);

std::string offset_of(const SavedInstruction& instruction) { return std::to_string(instruction.offset); }

/// Without its folder, so that a copy of the source elsewhere compares with the first.
std::string source_line_of(const SavedInstruction& instruction) {
  return instruction.source.substr(instruction.source.rfind('/') + 1);
}

std::string opcode_of(const SavedInstruction& instruction) {
  for (const std::string_view word : words_of(instruction.text)) {
    if (!word.starts_with('@')) return std::string(word.substr(0, word.find('.')));
  }
  return "";
}

struct Places {
  Figures warp_cycles;
  std::map<std::string, Figures> stalls;
  std::map<std::string, const SavedInstruction*> instructions;

  Places(const SavedRun& run, PlaceOf place_of) {
    for (const SavedInstruction& instruction : run.instructions) {
      const std::string place = place_of(instruction);
      if (place.empty()) continue;
      instructions[place] = &instruction;
      for (const auto& [reason, count] : instruction.stalls) {
        warp_cycles[place] += count;
        stalls[place][reason] += count;
      }
    }
  }
};

std::vector<PlaceChange> place_changes(const SavedRun& run_a, const SavedRun& run_b, PlaceOf place_of) {
  Places a(run_a, place_of);
  Places b(run_b, place_of);
  if (a.warp_cycles.empty() || b.warp_cycles.empty()) return {};
  a.instructions.merge(b.instructions);
  std::vector<Change<double>> totals = changes_of(a.warp_cycles, b.warp_cycles);
  sort_by(totals, size_of);
  std::vector<PlaceChange> changes;
  for (const Change<double>& total : totals) {
    const std::vector<Change<double>> reasons = changes_of(a.stalls[total.key], b.stalls[total.key]);
    if (reasons.empty()) continue;
    const auto share = [&](const Change<double>& reason) { return delta_of(reason) * delta_of(total); };
    changes.push_back({{total.key, total.a.value_or(0), total.b.value_or(0)},
                       std::ranges::max(reasons, {}, share).key,
                       a.instructions[total.key]});
  }
  return changes;
}

}  // namespace

double delta_of(const Change<double>& change) { return change.b.value_or(0) - change.a.value_or(0); }

Difference difference_of(const SavedRun& a, const SavedRun& b) {
  const auto same = [&](const char* fact) { return a.facts.at(fact) == b.facts.at(fact); };
  Difference difference{.a = a,
                        .b = b,
                        .same_kernel = same("kernel") && same("kernel_sha256"),
                        .facts = changes_of(a.facts, b.facts),
                        .config = changes_of(a.config, b.config),
                        .cycles = change_of("cycles", a.figures, b.figures),
                        .lines = place_changes(a, b, source_line_of),
                        .opcodes = place_changes(a, b, opcode_of)};
  if (difference.same_kernel) difference.instructions = place_changes(a, b, offset_of);
  const bool both_timed = difference.cycles.a && difference.cycles.b;
  for (Change<double>& change : changes_of(a.figures, b.figures)) {
    // A machine without FIBER has none of its events, but a run without timing has not counted them.
    const bool is_known = both_timed || (change.a && change.b);
    if (change.key == "cycles" || !is_known || delta_of(change) == 0) continue;
    std::string_view reason = change.key;
    if (consume(reason, "stalls.")) {
      difference.stalls.push_back({std::string(reason), change.a, change.b});
    } else {
      difference.counters.push_back(std::move(change));
    }
  }
  if (!a.units.empty() && !b.units.empty()) difference.units = changes_of(a.units, b.units);
  sort_by(difference.units, size_of);
  sort_by(difference.counters, size_of);
  sort_by(difference.counters, relative_size_of);
  sort_by(difference.stalls, size_of);
  return difference;
}

}  // namespace fiber::compare
