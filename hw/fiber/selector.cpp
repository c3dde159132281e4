#include "hw/fiber/selector.hpp"

namespace fiber::hw {

void SelectorModel::step(const Selector::In& in, Selector::Out& out) {
  const auto look_up = [&in](const auto& lookup, auto& locations) {
    for (unsigned i = 0; i < locations.size(); ++i) {
      locations[i] = locate(in.home, lookup.window, lookup.view, lookup.operands[i]);
    }
  };
  look_up(in.early, out.early);
  look_up(in.issue, out.issue);
  out.remote_write = out.issue.back().remote;
  for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
    out.data[position] = has_bit(in.use_staged, position) ? in.staged : in.local[position];
  }
}

}  // namespace fiber::hw
