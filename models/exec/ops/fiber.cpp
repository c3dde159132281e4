// FIBER's instructions (docs/isa.md).
#include <fmt/core.h>

#include "models/exec/ops/common.hpp"

namespace fiber::exec {
namespace {

/// What a scalar operand may be. An immediate is checked when decoded, and a uniform register when read.
struct Range {
  std::string_view what;
  unsigned first;
  unsigned last;
  unsigned step;

  [[nodiscard]] bool holds(std::uint64_t value) const {
    return value >= first && value <= last && value % step == 0;
  }
  [[nodiscard]] std::string complaint(std::uint32_t value) const {
    return fmt::format("{} is a multiple of {} from {} to {}, not {}", what, step, first, last, value);
  }
};

constexpr Range kFibers{"a count of fibers", kLanes, kLanes* kMaxWefts, kLanes};
constexpr Range kWindow{"a window", 0, kRegistersPerSubpartition - 4, 4};
constexpr Range kView{"a view", 0, kVectorRegisters - 4, 4};

unsigned read_within(const Range& range, const Instruction& in, const Context& context) {
  const std::uint32_t value = context.read_scalar(in[0]);
  if (!range.holds(value)) context.fault(range.complaint(value));
  return value;
}

template <const Range& kRange>
void refine_within(Decoding& decoding) {
  decoding.uses_fiber = true;
  Instruction& in = decoding.instruction;
  in.sets_base = in.op_class == OpClass::kUniform;
  if (in[0].kind == isa::OperandKind::kInteger && !kRange.holds(in[0].value)) {
    throw Refusal(kRange.complaint(in[0].value));
  }
}

void setfibernum(const Instruction& in, Context& context) {
  if (context.lanes != context.weft.paths.alive) {
    context.fault(fmt::format("SETFIBERNUM needs a converged weft, and lanes {:#010x} are not here",
                              context.weft.paths.alive & ~context.lanes));
  }
  context.effects.event = Event::kSetFiberNum;
  context.effects.fibers = read_within(kFibers, in, context);
}

void setwindow(const Instruction& in, Context& context) {
  context.weft.window = read_within(kWindow, in, context);
  context.weft.has_window = true;
}

void setview(const Instruction& in, Context& context) {
  context.weft.view = read_within(kView, in, context);
  context.weft.has_view = true;
}

BusyBits named_bits(const Instruction& in, const Context& context) {
  unsigned first = context.address_of(in[0]);
  std::uint32_t mask = context.read_scalar(in[1]);
  if (mask != 0) {
    first = (first + std::countr_zero(mask)) % kVectorRegisters;
    mask >>= std::countr_zero(mask);
  }
  const unsigned offset = first % kRegistersPerBlock;
  const unsigned span = std::bit_width(mask);
  if (offset + span > kRegistersPerBlock) {
    context.fault(fmt::format("the mask names registers {} and {}, which are in two blocks of {}", first,
                              (first + span - 1) % kVectorRegisters, kRegistersPerBlock));
  }
  return {first / kRegistersPerBlock, mask << offset, in.modifiers.type != 0, in.modifiers.mode != 0};
}

void wait_for_bits(const Instruction& in, Context& context) {
  context.effects.bits = named_bits(in, context);
  context.effects.event = Event::kBitWait;
}

void set_bits(const Instruction& in, Context& context) {
  context.effects.bits = named_bits(in, context);
  context.effects.bits.behind_products = in.behind_products;
  context.effects.event = Event::kBitSet;
}

void refine_set(Decoding& decoding) {
  decoding.instruction.behind_products = decoding.modifiers().scope != 0;
}

constexpr Choice kBit{&Modifiers::type, "EMPTY FULL", true};
constexpr Choice kTake{&Modifiers::mode, "- TAKE"};
constexpr Choice kBehindProducts{&Modifiers::scope, "- MMA"};

constexpr Opcode kOpcodes[] = {
    {"SETFIBERNUM", OpClass::kSetFiberNum, {}, "scalar", setfibernum, refine_within<kFibers>},
    {"SETWINDOW", OpClass::kUniform, {}, "scalar", setwindow, refine_within<kWindow>},
    {"SETVIEW", OpClass::kUniform, {}, "scalar", setview, refine_within<kView>},
    {"DEPBAR.WAIT", OpClass::kBitWait, {kBit, kTake}, "bits scalar", wait_for_bits},
    {"DEPBAR.SET", OpClass::kBitSet, {kBit, kBehindProducts}, "bits scalar", set_bits, refine_set},
};

}  // namespace

Family fiber_opcodes() { return kOpcodes; }

}  // namespace fiber::exec
