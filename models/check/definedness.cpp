#include "models/check/definedness.hpp"

#include "models/exec/context.hpp"

namespace fiber::check {

Definedness::Definedness(const exec::Machine& machine, const exec::Cta& cta)
    : machine_(machine),
      holders_(machine.grid().program.uses_fiber ? kVectorRegisters : 0),
      vector_slots_(holders_.empty() ? cta.wefts.size() * kOwnSlots : kVectorRegisters),
      suspect_(vector_slots_ + cta.wefts.size() * kScalarSlots, kAllLanes) {}

const Taint* Definedness::taint_of(const exec::Weft& weft, Name name) const {
  const unsigned slot = slot_of(weft, name);
  const auto found = taints_.find(slot);
  return found == taints_.end() || is_leftover(weft, name, slot) ? nullptr : &found->second;
}

LaneMask Definedness::unwritten(const exec::Weft& weft, Name name) const {
  const Taint* taint = taint_of(weft, name);
  return suspect(weft, name) & (taint != nullptr ? ~taint->lanes : kAllLanes);
}

Lanes Definedness::value_in(unsigned world, const exec::Weft& weft, Name name) const {
  const Lanes actual = value_of(machine_, weft, name);
  const LaneMask lanes = suspect(weft, name);
  if (lanes == 0) return actual;
  const bool is_predicate =
      name.file == control::File::kPredicate || name.file == control::File::kUniformPredicate;
  Lanes other =
      each_lane([&](unsigned lane) { return world == 0 ? 0 : actual[lane] ^ (is_predicate ? 1 : ~0U); });
  if (const Taint* taint = taint_of(weft, name)) other = select(taint->lanes, taint->others[world], other);
  return select(lanes, other, actual);
}

FirstRead Definedness::source_of(const exec::Step& step, Name name, LaneMask lanes) const {
  const Taint* taint = taint_of(step.weft, name);
  if (taint != nullptr && (taint->lanes & suspect(step.weft, name) & lanes) != 0) return taint->source;
  FirstRead read{step.weft.id, step.pc, name};
  if (const unsigned slot = slot_of(step.weft, name); is_leftover(step.weft, name, slot))
    read.left_by = holders_[slot].weft;
  return read;
}

void Definedness::change_holder(const exec::Weft& weft, Name name, unsigned slot) {
  if (is_leftover(weft, name, slot)) {
    suspect_[slot] = kAllLanes;
    taints_.erase(slot);
  }
  holders_[slot] = {};
  if (name.file == control::File::kVector) holders_[slot].weft = weft.id;
}

void Definedness::taint(const exec::Weft& weft, Name name, const Taint& taint) {
  const unsigned slot = slot_of(weft, name);
  suspect_[slot] |= taint.lanes;
  if (taint.lanes == 0) {
    taints_.erase(slot);
  } else {
    taints_[slot] = taint;
  }
}

void Definedness::forget(const exec::Weft& weft, Name first) {
  unsigned end = kPredicateSlots;
  if (first.file == control::File::kUniform) end = kUniformSlots;
  if (first.file == control::File::kVector) end = kOwnSlots;
  for (Name name = first; name.index < end; ++name.index) {
    const unsigned slot = slot_of(weft, name);
    suspect_[slot] = kAllLanes;
    taints_.erase(slot);
  }
}

void Definedness::end_phase() {
  for (Holder& holder : holders_) holder.earlier_phase = holder.weft.has_value();
}

}  // namespace fiber::check
