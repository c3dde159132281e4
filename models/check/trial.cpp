#include "models/check/trial.hpp"

#include "models/exec/context.hpp"

namespace fiber::check {
namespace {

using enum control::File;

Lanes lanes_of(LaneMask mask) {
  return each_lane([=](unsigned lane) { return has_lane(mask, lane); });
}

LaneMask mask_of(const Lanes& value) {
  return lanes_where([&](unsigned lane) { return (value[lane] & 1) != 0; });
}

}  // namespace

unsigned address_of(const exec::Weft& weft, Name name) {
  const unsigned base =
      name.file == kShared ? weft.view : weft.subpartition * kRegistersPerSubpartition + weft.window;
  return (base + name.index) % kVectorRegisters;
}

Lanes value_of(const exec::Machine& machine, const exec::Weft& weft, Name name) {
  switch (name.file) {
    case kUniform: return broadcast(weft.uniform[name.index]);
    case kPredicate: return lanes_of(weft.predicates[name.index]);
    case kUniformPredicate: return lanes_of(weft.uniform_predicates[name.index]);
    default: return machine.vector_register(address_of(weft, name));
  }
}

bool only_computes(const control::Profile& op) {
  using enum isa::OpClass;
  return op.op_class <= kUniform ? !op.decoded->sets_base : op.op_class == kShuffle;
}

void Trial::begin(const exec::Step& step) {
  const exec::Weft& weft = step.weft;
  weft_.id = weft.id;
  weft_.subpartition = weft.subpartition;
  weft_.window = weft.window;
  weft_.view = weft.view;
  weft_.active = weft.active;
  weft_.paths.alive = weft.paths.alive;
  weft_.predicates = weft.predicates;
  weft_.uniform_predicates = weft.uniform_predicates;
  weft_.uniform = weft.uniform;
}

void Trial::set(Name name, const Lanes& value) {
  switch (name.file) {
    case kUniform: weft_.uniform[name.index] = value[0]; break;
    case kPredicate: weft_.predicates[name.index] = mask_of(value); break;
    case kUniformPredicate: weft_.uniform_predicates[name.index] = mask_of(value); break;
    default: machine_.vector_register(address_of(weft_, name)) = value;
  }
}

bool Trial::run(const exec::Step& step) {
  exec::Context context{.machine = machine_, .cta = cta_, .weft = weft_, .effects = effects_, .pc = step.pc};
  context.lanes = step.active & context.test(step.instruction.guard);
  try {
    if (context.lanes != 0) step.instruction.semantics(step.instruction, context);
  } catch (const KernelFault&) {
    return false;
  }
  return true;
}

}  // namespace fiber::check
