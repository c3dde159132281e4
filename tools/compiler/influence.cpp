#include "tools/compiler/influence.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace {

using isa::OpClass;

/// Whether all fibers of a CTA get one result from it, if they give it the same sources.
bool agrees_across_cta(const Op& op) {
  const auto writes_word = [](const Run& run) {
    return run.written && (run.file == File::kVector || run.file == File::kUniform);
  };
  if (op.opcode() == "B2R") return true;
  if (op.op_class() == OpClass::kSystemRead || op.opcode() == "CS2R") {
    constexpr std::array kCommon{"SR_CTAID", "SR_FIBERCOUNT", "SR_CgaCtaId", "SR_SWINHI", "SRZ"};
    const std::string& name = op.text().operands.back().name;
    return std::ranges::any_of(kCommon, [&](const char* prefix) { return name.starts_with(prefix); });
  }
  if (op.opcode().starts_with("VOTE")) return std::ranges::none_of(op.runs(), writes_word);
  if (op.opcode() == "SHFL") return op.has("IDX");
  if (op.opcode() == "LDG" || op.opcode() == "LDS") return !op.has("STRONG");
  return op.repeatable() && op.op_class() != OpClass::kMatrix;
}

/// Whether wefts may pass it one after another, as at a lock or in a chain of waits.
bool may_start_turn(const Op& op) {
  return op.has("CAS") || op.has("CAST") || op.has("EXCH") || op.op_class() == OpClass::kBitWait ||
         op.op_class() == OpClass::kMbarrier || op.opcode() == "MEMBAR";
}

bool ends_turns(const Op& op) {
  return op.op_class() == OpClass::kSetFiberNum ||
         (op.opcode() == "BAR" && op.has("SYNC") && !op.guarded() && op.text().operands.size() == 1);
}

/// Wefts that load from one address in turns may find different values there.
std::set<const Op*> loads_in_turns(const Function& function) {
  std::set<const Op*> loads;
  BitSet entered_in_turns(function.blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned b = 0; b < function.blocks.size(); ++b) {
      bool in_turns = entered_in_turns.contains(b);
      for (const Op& op : function.blocks[b].ops) {
        in_turns = may_start_turn(op) || (in_turns && !ends_turns(op));
        if (in_turns && op.op_class() == OpClass::kLoad && !op.has("CONSTANT")) loads.insert(&op);
      }
      for (const unsigned next : function.blocks[b].successors) {
        if (!in_turns || entered_in_turns.contains(next)) continue;
        entered_in_turns.insert(next);
        changed |= next <= b;
      }
    }
  }
  return loads;
}

/// For each block, those that it cannot avoid on its way to the next SETFIBERNUM.
std::vector<BitSet> unavoidable_blocks(const Function& function, const BitSet& before) {
  std::vector<BitSet> unavoidable(function.blocks.size(), before);
  std::vector<unsigned> order = before.members();
  std::ranges::reverse(order);
  for (bool changed = true; changed;) {
    changed = false;
    for (const unsigned b : order) {
      BitSet common = function.blocks[b].ends_phase() ? BitSet(function.blocks.size()) : before;
      for (const unsigned next : function.blocks[b].successors) common.keep_only(unavoidable[next]);
      common.insert(b);
      changed |= BitSet(common).insert_all(unavoidable[b]);
      unavoidable[b] = std::move(common);
    }
  }
  return unavoidable;
}

}  // namespace

bool reads_any(const Op& op, const BitSet& registers) {
  return std::ranges::any_of(op.reads(), [&](Register reg) { return registers.contains(reg); });
}

Influence::Influence(const Function& function)
    : function_(function),
      precedes_change_(blocks_before(function, openers_of(function))),
      controlled_(function.blocks.size()) {
  find_controlled_blocks();
  const std::set<const Op*> in_turns = loads_in_turns(function);
  varying_ = of([&](const Op& op) { return !agrees_across_cta(op) || in_turns.contains(&op); });
}

void Influence::find_controlled_blocks() {
  const std::vector<BitSet> unavoidable = unavoidable_blocks(function_, precedes_change_);
  for (const unsigned b : precedes_change_.members()) {
    const std::vector<unsigned>& sides = function_.blocks[b].successors;
    if (std::ranges::count_if(sides, [&](unsigned side) { return precedes_change(side); }) < 2) continue;
    const auto joins = [&](unsigned at) { return at != b && unavoidable[b].contains(at); };
    controlled_[b] =
        function_.reach(sides, [&](unsigned at) { return joins(at) || function_.blocks[at].ends_phase(); })
            .members();
    std::erase_if(controlled_[b], joins);
  }
}

BitSet Influence::of(const std::function<bool(const Op&)>& is_source) const {
  BitSet influenced(function_.register_count());
  BitSet controlled(function_.blocks.size());
  const auto add = [](const std::vector<unsigned>& members, BitSet& set) {
    const bool grows = !std::ranges::all_of(members, [&](unsigned member) { return set.contains(member); });
    for (const unsigned member : members) set.insert(member);
    return grows;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned b = 0; b < function_.blocks.size(); ++b) {
      const std::vector<Op>& ops = function_.blocks[b].ops;
      for (const Op& op : ops) {
        if (controlled.contains(b) || reads_any(op, influenced) || is_source(op))
          changed |= add(op.writes(), influenced);
      }
      if (controlled_[b].empty()) continue;
      if (reads_any(ops.back(), influenced)) changed |= add(controlled_[b], controlled);
    }
  }
  return influenced;
}

}  // namespace fiber::compiler
