// Matrix fragments: products, loads and transposes. All take a whole warp.
#include <fmt/core.h>

#include <cstring>

#include "models/exec/ops/access.hpp"
#include "models/numerics/tensor.hpp"

namespace fiber::exec {
namespace {

void require_whole_warp(const Context& context) {
  if (context.lanes == kAllLanes) return;
  context.fault(fmt::format("a matrix instruction needs all 32 lanes, and has only {:#010x}", context.lanes));
}

numerics::MmaShape shape_of(const Modifiers& modifiers) {
  constexpr std::array kInputs{numerics::kF16, numerics::kBf16, numerics::kTf32};
  return {.input = kInputs[modifiers.source_type],
          .accumulator = modifiers.type == 0 ? numerics::kF32 : numerics::kF16,
          .k = 16U >> modifiers.mode};
}

void hmma(const Instruction& in, Context& context) {
  require_whole_warp(context);
  std::array<Lanes, 4> result;
  numerics::MmaOperands operands;
  for (unsigned i = 0; i < in[1].width; ++i) operands.a[i] = &context.source_register(in[1], i);
  for (unsigned i = 0; i < in[2].width; ++i) operands.b[i] = &context.source_register(in[2], i);
  for (unsigned i = 0; i < in[3].width; ++i) operands.c[i] = &context.source_register(in[3], i);
  for (unsigned i = 0; i < in[0].width; ++i) operands.d[i] = &result[i];
  const bool ampere = context.program().architecture == isa::Architecture::kSm80;
  numerics::mma(ampere ? numerics::kA100Tensor : numerics::kH100Tensor, shape_of(in.modifiers), operands);
  for (unsigned i = 0; i < in[0].width; ++i) context.write(in[0], result[i], i);
}

void refine_hmma(Decoding& decoding) {
  const numerics::MmaShape shape = shape_of(decoding.modifiers());
  Decoding::require(shape.b_registers() == 1 || shape.b_registers() == 2, "no such shape for these inputs");
  Decoding::require(shape.accumulator == numerics::kF32 || shape.input == numerics::kF16,
                    "only f16 inputs accumulate in f16");
  decoding.widen(0, shape.accumulator_registers());
  decoding.widen(1, shape.a_registers());
  decoding.widen(2, shape.b_registers());
  decoding.widen(3, shape.accumulator_registers());
  Instruction& in = decoding.instruction;
  in.multiply_adds = 16 * 8 * shape.k;
  in.fp16_equivalent_work = in.multiply_adds * shape.input.width() / 16;
}

/// An 8 x 8 matrix of halves has row r in lanes 4r to 4r + 3.
constexpr unsigned kRows = 8;
constexpr unsigned kRowBytes = 16;

Lanes transpose(const Lanes& matrix) {
  Lanes result;
  for (unsigned pair = 0; pair < kRows / 2; ++pair) {
    for (unsigned word = 0; word < kRows / 2; ++word) {
      const std::uint32_t upper = matrix[8 * pair + word];
      const std::uint32_t lower = matrix[8 * pair + 4 + word];
      result[8 * word + pair] = (upper & 0xffff) | lower << 16;
      result[8 * word + 4 + pair] = upper >> 16 | (lower & 0xffff'0000);
    }
  }
  return result;
}

/// Lane 8m + r gives the address of row r of matrix m.
void ldsm(const Instruction& in, Context& context) {
  require_whole_warp(context);
  const unsigned matrices = in[0].width;
  MemoryAccess& access = context.effects.memory;
  context.effects.event = Event::kMemory;
  compute_addresses(context, in[1], Addressing::kShared, kRowBytes, access);
  access.lanes = kAllLanes >> (kLanes - kRows * matrices);
  access.matrix = true;
  const HostAddresses rows = locate(context, Addressing::kShared, access);
  for (unsigned m = 0; m < matrices; ++m) {
    Lanes matrix;
    for (std::size_t row = 0; row < kRows; ++row)
      std::memcpy(&matrix[4 * row], rows[kRows * m + row], kRowBytes);
    context.write(in[0], in.modifiers.mode != 0 ? transpose(matrix) : matrix, m);
  }
}

void refine_ldsm(Decoding& decoding) { decoding.widen(0, 1U << decoding.modifiers().type); }

void movm(const Instruction& in, Context& context) {
  require_whole_warp(context);
  context.write(in[0], transpose(context.read(in[1])));
}

constexpr Choice kShape{&Modifiers::mode, "16816 1688 1684", true};
constexpr Choice kAccumulator{&Modifiers::type, "F32 F16", true};
constexpr Choice kInput{&Modifiers::source_type, "- BF16 TF32"};
constexpr Choice kHalves{nullptr, "16", true};
constexpr Choice kLayout{&Modifiers::mode, "M88 MT88", true};
constexpr Choice kTransposed{nullptr, "MT88", true};
constexpr Choice kCount{&Modifiers::type, "1 2 4"};

constexpr Opcode kOpcodes[] = {
    {"HMMA", OpClass::kMatrix, {kShape, kAccumulator, kInput}, "dst A B C", hmma, refine_hmma},
    {"LDSM", OpClass::kLoad, {kHalves, kLayout, kCount}, "dst shared", ldsm, refine_ldsm},
    {"MOVM", OpClass::kShuffle, {kHalves, kTransposed}, "dst A", movm},
};

}  // namespace

Family matrix_opcodes() { return kOpcodes; }

}  // namespace fiber::exec
