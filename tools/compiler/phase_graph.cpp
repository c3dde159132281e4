#include "tools/compiler/phase_graph.hpp"

namespace fiber::compiler {

PhaseGraph::PhaseGraph(const Function& function) {
  const auto ends_phase = [&](unsigned b) { return function.blocks[b].ends_phase(); };
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    if (ends_phase(b)) openers_.push_back(b);
  }
  predecessors_.assign(size(), BitSet(size()));
  for (unsigned phase = 0; phase < size(); ++phase) {
    const BitSet blocks = function.reach({openers_[phase] + 1}, ends_phase);
    for (unsigned next = 0; next < size(); ++next) {
      if (blocks.contains(openers_[next])) predecessors_[next].insert(phase);
    }
  }
}

bool PhaseGraph::is_entered_from(unsigned phase, BitSet phases) const {
  phases.keep_only(predecessors_[phase]);
  return !phases.members().empty();
}

BitSet PhaseGraph::from(BitSet phases) const {
  for (bool grew = true; grew;) {
    grew = false;
    for (unsigned phase = 0; phase < size(); ++phase) {
      if (phases.contains(phase) || !is_entered_from(phase, phases)) continue;
      phases.insert(phase);
      grew = true;
    }
  }
  return phases;
}

BitSet PhaseGraph::towards(BitSet phases) const {
  for (bool grew = true; grew;) {
    grew = false;
    for (const unsigned phase : phases.members()) grew |= phases.insert_all(predecessors_[phase]);
  }
  return phases;
}

}  // namespace fiber::compiler
