#include "tools/compiler/products_in_flight.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace fiber::compiler {
namespace {

using isa::OpClass;

struct RunOrder {
  bool operator()(const Run& a, const Run& b) const {
    return std::tie(a.index, a.width, a.written) < std::tie(b.index, b.width, b.written);
  }
};

/// For each run in use, the fewest groups that have been closed since a product that uses it was issued.
using Ages = std::map<Run, unsigned, RunOrder>;

bool changes_ages(const Op& op) {
  return op.op_class() == OpClass::kGroupMatrix || op.op_class() == OpClass::kGroupWait ||
         op.op_class() == OpClass::kSetFiberNum;
}

/// Returns the runs that the instruction may release.
std::vector<Run> step(const Op& op, Ages& ages) {
  std::vector<Run> released;
  if (op.op_class() == OpClass::kSetFiberNum) ages.clear();
  if (op.op_class() == OpClass::kGroupMatrix) {
    if (op.decoded().closes_group && !op.guarded()) {
      for (auto& [run, age] : ages) ++age;
    }
    for (const Run& run : runs_in_flight(op)) ages[run] = op.decoded().closes_group ? 1 : 0;
  }
  if (op.op_class() == OpClass::kGroupWait) {
    const auto is_over = [&](const auto& entry) { return entry.second > op.decoded().group_limit; };
    for (const auto& entry : ages) {
      if (is_over(entry)) released.push_back(entry.first);
    }
    if (!op.guarded()) std::erase_if(ages, is_over);
  }
  return released;
}

/// Returns whether `into` changed.
bool merge(const Ages& ages, Ages& into) {
  bool changed = false;
  for (const auto& [run, age] : ages) {
    const auto [known, is_new] = into.try_emplace(run, age);
    changed |= is_new || age < known->second;
    known->second = std::min(known->second, age);
  }
  return changed;
}

std::vector<Ages> ages_at_entries(const Function& function) {
  std::vector<Ages> entries(function.blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned b = 0; b < entries.size(); ++b) {
      Ages ages = entries[b];
      for (const Op& op : function.blocks[b].ops) step(op, ages);
      for (const unsigned next : function.blocks[b].successors) changed |= merge(ages, entries[next]);
    }
  }
  return entries;
}

std::optional<BitSet> registers_of(const Ages& ages, const Function& function) {
  if (ages.empty()) return std::nullopt;
  BitSet registers(function.register_count());
  for (const auto& [run, age] : ages) {
    for (unsigned i = 0; i < run.width; ++i) registers.insert(run.first() + i);
  }
  return registers;
}

}  // namespace

std::vector<Run> runs_in_flight(const Op& product) {
  std::vector<Run> runs;
  std::ranges::copy_if(product.runs(), std::back_inserter(runs),
                       [](const Run& run) { return run.file == File::kVector; });
  return runs;
}

ProductsInFlight::ProductsInFlight(const Function& function) : stretches_(function.blocks.size()) {
  std::vector<Ages> entries = ages_at_entries(function);
  for (unsigned b = 0; b < entries.size(); ++b) {
    const std::vector<Op>& ops = function.blocks[b].ops;
    Ages& ages = entries[b];
    stretches_[b].push_back({0, registers_of(ages, function)});
    for (std::size_t at = 0; at < ops.size(); ++at) {
      if (!changes_ages(ops[at])) continue;
      released_[&ops[at]] = step(ops[at], ages);
      stretches_[b].push_back({at + 1, registers_of(ages, function)});
    }
  }
}

const BitSet* ProductsInFlight::registers_before(unsigned block, std::size_t at) const {
  const Stretch& stretch = *std::prev(std::ranges::upper_bound(stretches_[block], at, {}, &Stretch::start));
  return stretch.registers ? &*stretch.registers : nullptr;
}

std::vector<Run> ProductsInFlight::released_by(const Op& wait) const { return released_.at(&wait); }

}  // namespace fiber::compiler
