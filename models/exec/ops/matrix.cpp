// A warp's matrix fragments: products, loads, stores and transposes. All take a whole warp.
#include <array>
#include <cstddef>
#include <cstring>

#include "models/exec/ops/access.hpp"
#include "models/exec/ops/matrix_product.hpp"

namespace fiber::exec {
namespace {

/// The roles of a product's operands.
enum : std::uint8_t { kD, kA, kB, kC, kMetadata, kSelector };

constexpr Choice kShape{
    &Modifiers::mode,
    "1684=16x8x4 1688=16x8x8 16816=16x8x16 16832 16864 168128 168256 884=8x8x4 8816 8832 88128", true};
constexpr std::array<ProductShape, 11> kShapes{{{16, 8, 4},
                                                {16, 8, 8},
                                                {16, 8, 16},
                                                {16, 8, 32},
                                                {16, 8, 64},
                                                {16, 8, 128},
                                                {16, 8, 256},
                                                {8, 8, 4},
                                                {8, 8, 16},
                                                {8, 8, 32},
                                                {8, 8, 128}}};

/// As many registers as the A of DMMA.16x8x16.
using Fragment = std::array<Lanes, 16>;

std::span<Lanes> read_fragment(const Instruction& in, const Context& context, unsigned role, Fragment& room) {
  const std::span<Lanes> fragment(room.data(), in[role].width);
  for (unsigned i = 0; i < fragment.size(); ++i)
    copy_lanes(fragment[i], context.source_register(in[role], i));
  apply_signs(in.modifiers, in[role], fragment);
  return fragment;
}

void mma(const Instruction& in, Context& context) {
  require_whole_warp(context);
  Fragment a;
  Fragment b;
  Fragment c;
  multiply(context, in.modifiers, kShapes[in.modifiers.mode],
           {read_fragment(in, context, kA, a), read_fragment(in, context, kB, b),
            read_fragment(in, context, kC, c)},
           in[kMetadata], in[kSelector]);
  for (unsigned i = 0; i < in[kD].width; ++i) context.write(in[kD], c[i], i);
}

bool has_shape(const Modifiers& modifiers, const ProductShape& shape) {
  const auto element = static_cast<Element>(modifiers.source_type);
  if (element == Element::kF64) return shape.k <= (shape.rows == 8 ? 4 : 16);
  const unsigned row_bits = shape.k * bits_of(element) >> modifiers.sparse;
  if (shape.rows == 8)
    return element >= Element::kS8 && modifiers.sparse == 0 && row_bits == numerics::kChunkBits;
  return row_bits == numerics::kChunkBits || row_bits == 2 * numerics::kChunkBits;
}

void refine_mma(Decoding& decoding) {
  const ProductShape& shape = kShapes[decoding.modifiers().mode];
  Decoding::require(has_shape(decoding.modifiers(), shape), "no such shape for these inputs");
  refine_product(decoding, shape, kSelector);
  const FragmentSizes sizes = fragment_sizes(decoding.modifiers(), shape);
  decoding.widen(kD, sizes.accumulator);
  decoding.widen(kA, sizes.a);
  decoding.widen(kB, sizes.b_chunks);
  decoding.widen(kC, sizes.accumulator);
}

void refine_dmma(Decoding& decoding) {
  decoding.instruction.modifiers.source_type = static_cast<std::uint8_t>(Element::kF64);
  refine_mma(decoding);
}

/// Lane 8m + r gives the address of row r of matrix m.
HostAddresses access_rows(Context& context, const Operand& address, unsigned matrices) {
  require_whole_warp(context);
  MemoryAccess& access = context.effects.memory;
  context.effects.event = Event::kMemory;
  compute_addresses(context, address, Addressing::kShared, kMatrixRowBytes, access);
  access.lanes = kAllLanes >> (kLanes - kMatrixRows * matrices);
  access.matrix = true;
  return locate(context, Addressing::kShared, access);
}

void ldsm(const Instruction& in, Context& context) {
  const HostAddresses rows = access_rows(context, in[1], in[0].width);
  for (std::size_t m = 0; m < in[0].width; ++m) {
    Lanes matrix;
    for (std::size_t row = 0; row < kMatrixRows; ++row) {
      std::memcpy(&matrix[4 * row], rows[kMatrixRows * m + row], kMatrixRowBytes);
    }
    if (in.modifiers.mode != 0) matrix = transpose(matrix);
    context.write(in[0], matrix, m);
  }
}

void stsm(const Instruction& in, Context& context) {
  const HostAddresses rows = access_rows(context, in[0], in[1].width);
  for (std::size_t m = 0; m < in[1].width; ++m) {
    const Lanes& source = context.source_register(in[1], m);
    const Lanes matrix = in.modifiers.mode != 0 ? transpose(source) : source;
    for (std::size_t row = 0; row < kMatrixRows; ++row) {
      std::memcpy(rows[kMatrixRows * m + row], &matrix[4 * row], kMatrixRowBytes);
    }
  }
}

void refine_ldsm(Decoding& decoding) { decoding.widen(0, 1U << decoding.modifiers().type); }
void refine_stsm(Decoding& decoding) { decoding.widen(1, 1U << decoding.modifiers().type); }

void movm(const Instruction& in, Context& context) {
  require_whole_warp(context);
  context.write(in[0], transpose(context.read(in[1])));
}

constexpr Choice kHalves{nullptr, "16", true};
constexpr Choice kLayout{&Modifiers::mode, "M88 MT88", true};
constexpr Choice kTransposed{nullptr, "MT88", true};
constexpr Choice kCount{&Modifiers::type, "1 2 4"};
constexpr std::string_view kIntegerOperands = "dst A.ROW B.COL C metadata? imm?";

// clang-format off
constexpr Opcode kOpcodes[] = {
    {"HMMA", OpClass::kMatrix, {kSparse, kShape, kFloatAccumulator, kFloatInput},
     "dst f:A f:B C metadata? imm?", mma, refine_mma},
    {"IMMA", OpClass::kMatrix, {kSparse, kShape, kIntegerA, kIntegerB, kSat}, kIntegerOperands, mma, refine_mma},
    {"BMMA", OpClass::kMatrix, {kShape, kBitOperation, kBitInput}, kIntegerOperands, mma, refine_mma},
    {"DMMA", OpClass::kMatrix, {kShape, kRounding}, "dst f:A f:B f:C metadata? imm?", mma, refine_dmma},
    {"LDSM", OpClass::kLoad, {kHalves, kLayout, kCount}, "dst shared", ldsm, refine_ldsm},
    {"STSM", OpClass::kStore, {kHalves, kLayout, kCount}, "shared B", stsm, refine_stsm},
    {"MOVM", OpClass::kShuffle, {kHalves, kTransposed}, "dst A", movm},
};
// clang-format on

}  // namespace

Family matrix_opcodes() { return kOpcodes; }

}  // namespace fiber::exec
