// Calls, returns and the other jumps to an address, which may differ from lane to lane.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/base/text.hpp"
#include "models/exec/ops/divergence.hpp"
#include "models/isa/addresses.hpp"

namespace fiber::exec {
namespace {

using isa::kInstructionBytes;

/// The first lane's word in register `index`, or its two words.
std::uint64_t argument(const Context& context, std::uint16_t index, std::uint8_t width) {
  return context.read_wide({.width = width, .index = index})[context.first_lane()];
}

std::string string_argument(const Context& context, std::uint16_t index) {
  const std::span<const std::uint8_t> bytes = context.machine.grid().memory.from(argument(context, index, 2));
  return {bytes.begin(), std::ranges::find(bytes, 0)};
}

/// Arguments are in the registers from R4 on.
[[noreturn]] void call_driver(const Context& context, std::string_view function) {
  if (function == "__assertfail") {
    context.fault(fmt::format("assertion {} failed in lane {}, at line {} of {}",
                              quote(string_argument(context, 4)), context.first_lane(),
                              argument(context, 8, 1), quote(string_argument(context, 6))));
  }
  const std::string call =
      function == "vprintf" ? "printf with " + quote(string_argument(context, 4)) : std::string(function);
  throw InputError(context.program().place_of(context.pc),
                   fmt::format("the kernel calls {}, and the driver's functions are not supported\n  hint: "
                               "compile it without the call; --save DIR shows what it leaves in its buffers",
                               call));
}

unsigned instruction_at(const Context& context, std::uint64_t address, std::string_view what) {
  for (unsigned index = 0; index < isa::kDriverFunctions.size(); ++index) {
    if (address == isa::driver_function_address(index)) call_driver(context, isa::kDriverFunctions[index]);
  }
  if (address % kInstructionBytes != 0 ||
      address / kInstructionBytes >= context.program().instructions.size()) {
    context.fault(fmt::format("{} address {:#x} is not that of an instruction", what, address));
  }
  return address / kInstructionBytes;
}

/// Each lane goes to the sum of `base` and the register, the label and the offset that the instruction has.
/// One execution takes the first lane's target, and lanes with another run the instruction again.
void jump_to_sum(const Instruction& in, Context& context, std::uint64_t base, std::string_view what) {
  const LaneMask leaving = context.lanes & context.test(in[0]);
  if (leaving == 0) return;
  const WideLanes offset = context.read_wide(in[1]);
  const std::uint64_t bytes = offset[std::countr_zero(leaving)];
  context.lanes = leaving & lanes_where([&](unsigned i) { return offset[i] == bytes; });
  const unsigned target =
      instruction_at(context, base + bytes + in[2].value * kInstructionBytes + in[3].value, what);
  if (context.lanes == leaving) {
    jump(context, leaving, target);
  } else {
    part(context, {context.lanes, target}, {context.weft.active & ~context.lanes, context.pc});
  }
}

/// The caller has put the return address in a register.
void call(const Instruction& in, Context& context) { jump_to_sum(in, context, 0, "function"); }
void ret(const Instruction& in, Context& context) { jump_to_sum(in, context, 0, "return"); }
void jmx(const Instruction& in, Context& context) { jump_to_sum(in, context, 0, "branch"); }

void brx(const Instruction& in, Context& context) {
  jump_to_sum(in, context, (std::uint64_t{context.pc} + 1) * kInstructionBytes, "branch");
}

void refine_jump(Decoding& decoding) {
  Decoding::require(decoding.has(1) || decoding.has(2), "too few operands: a label or a register is missing");
  decoding.widen(1, 2);
}

/// The address of its label, or else its own.
void lepc(const Instruction& in, Context& context) {
  const std::uint64_t pc = in.operand_count > 1 ? in[1].value : context.pc;
  context.write_wide(in[0], {broadcast(pc * kInstructionBytes), kZeroLanes});
}

void refine_lepc(Decoding& decoding) { decoding.widen(0, 2); }

// A kernel starts at address 0, so relative and absolute addresses are the same.
constexpr Choice kBase{nullptr, "REL ABS", true};
// The hardware's count of the calls under way, which only a debugger reads.
constexpr Choice kNoIncrement{nullptr, "NOINC"};
constexpr Choice kNoDecrement{nullptr, "NODEC"};
constexpr std::string_view kTarget = "pred? a? label? imm?";

constexpr Opcode kOpcodes[] = {
    {"CALL", OpClass::kBranch, {kBase, kNoIncrement}, kTarget, call, refine_jump},
    {"RET", OpClass::kBranch, {kBase, kNoDecrement}, kTarget, ret, refine_jump},
    {"BRX", OpClass::kBranch, {}, kTarget, brx, refine_jump},
    {"BRXU", OpClass::kBranch, {}, kTarget, brx, refine_jump},
    {"JMP", OpClass::kBranch, {}, kTarget, jmx, refine_jump},
    {"JMX", OpClass::kBranch, {}, kTarget, jmx, refine_jump},
    {"JMXU", OpClass::kBranch, {}, kTarget, jmx, refine_jump},
    {"LEPC", OpClass::kAlu, {}, "dst label?", lepc, refine_lepc},
};

}  // namespace

Family call_opcodes() { return kOpcodes; }

}  // namespace fiber::exec
