// Conversions between floating-point formats and integers.
#include "models/exec/ops/common.hpp"
#include "models/numerics/scalar.hpp"
#include "models/numerics/vector.hpp"

namespace fiber::exec {
namespace {

using numerics::Bits;
using numerics::Format;
using numerics::IntegerType;

constexpr std::string_view kFloatWords = "F32 F16 BF16 F64";
constexpr std::array kFloats{numerics::kF32, numerics::kF16, numerics::kBf16, numerics::kF64};
constexpr std::string_view kIntegerWords = "S32 U32 S8 U8 S16 U16 S64 U64";
constexpr std::array<IntegerType, 8> kIntegers{
    {{32, true}, {32, false}, {8, true}, {8, false}, {16, true}, {16, false}, {64, true}, {64, false}}};

/// Writes `result(x)`, where x is the low `bits` bits of the source from its selected part up.
template <class Result>
void convert_lanes(const Instruction& in, Context& context, unsigned bits, Result result) {
  const WideLanes source = context.read_wide(in[1]);
  const Bits mask = ~Bits{0} >> (64 - bits);
  WideLanes value{};
  for_each_bit(context.lanes,
               [&](unsigned i) { value.set(i, result(source[i] >> 8 * in[1].variant & mask)); });
  context.write_wide(in[0], value);
}

/// .FTZ applies to f32 only.
Bits flush_if_asked(const Instruction& in, Format format, Bits x) {
  return in.modifiers.ftz != 0 && format == numerics::kF32 ? numerics::flush_subnormal(format, x) : x;
}

Bits float_source(const Instruction& in, Format format, Bits x) {
  if (in[1].absolute) x &= ~format.sign();
  if (in[1].negate) x ^= format.sign();
  return flush_if_asked(in, format, x);
}

void f2f(const Instruction& in, Context& context) {
  const Format to = kFloats[in.modifiers.type];
  const Format from = kFloats[in.modifiers.source_type];
  convert_lanes(in, context, from.width(), [&](Bits x) {
    return flush_if_asked(in, to, numerics::convert(to, from, float_source(in, from, x), rounding_of(in)));
  });
}

void frnd(const Instruction& in, Context& context) {
  const Format format = kFloats[in.modifiers.type];
  convert_lanes(in, context, format.width(), [&](Bits x) {
    return numerics::round_to_integral(format, float_source(in, format, x), rounding_of(in));
  });
}

void f2i(const Instruction& in, Context& context) {
  const Format from = kFloats[in.modifiers.source_type];
  convert_lanes(in, context, from.width(), [&](Bits x) {
    return numerics::to_integer(kIntegers[in.modifiers.type], from, float_source(in, from, x),
                                rounding_of(in));
  });
}

void i2f(const Instruction& in, Context& context) {
  const IntegerType from = kIntegers[in.modifiers.source_type];
  convert_lanes(in, context, from.width, [&](Bits x) {
    return numerics::from_integer(kFloats[in.modifiers.type], from, x, rounding_of(in));
  });
}

void set_widths(Decoding& decoding, unsigned to_bits, unsigned from_bits) {
  decoding.widen(0, to_bits == 64 ? 2 : 1);
  decoding.widen(1, from_bits == 64 ? 2 : 1);
  Decoding::require(8U * decoding.instruction[1].variant % from_bits == 0,
                    "the selector does not suit the source's type");
}

void refine_f2f(Decoding& decoding) {
  decoding.format = kFloats[decoding.modifiers().source_type];
  set_widths(decoding, kFloats[decoding.modifiers().type].width(), decoding.format.width());
}

void refine_frnd(Decoding& decoding) {
  decoding.format = kFloats[decoding.modifiers().type];
  set_widths(decoding, decoding.format.width(), decoding.format.width());
}

void refine_f2i(Decoding& decoding) {
  decoding.format = kFloats[decoding.modifiers().source_type];
  set_widths(decoding, kIntegers[decoding.modifiers().type].width, decoding.format.width());
}

void refine_i2f(Decoding& decoding) {
  set_widths(decoding, kFloats[decoding.modifiers().type].width(),
             kIntegers[decoding.modifiers().source_type].width);
}

const Lanes& read_f32(const Context& context, const Operand& source) {
  return with_signs(context, source, context.read(source));
}

/// Rounds a into the high half and b into the low one.
void f2fp(const Instruction& in, Context& context) {
  const Modifiers& modifiers = in.modifiers;
  const bool to_f16 = modifiers.type == 0;
  const Lanes& a = read_f32(context, in[1]);
  const Lanes& b = read_f32(context, in[2]);
  if (modifiers.rounding == 0 && modifiers.relu == 0 && modifiers.saturate == 0) {
    Lanes result;
    (to_f16 ? numerics::pack_f16x2 : numerics::pack_bf16x2)(result, a, b);
    context.write(in[0], result);
    return;
  }
  const Format to = to_f16 ? numerics::kF16 : numerics::kBf16;
  const auto narrow = [&](Bits x) {
    x = numerics::convert(to, numerics::kF32, x, rounding_of(in));
    if (modifiers.saturate != 0) x = numerics::clamp_to_finite(to, x);
    return modifiers.relu != 0 ? numerics::relu(to, x) : x;
  };
  context.write(in[0], each_lane([&](unsigned i) { return narrow(a[i]) << 16 | narrow(b[i]); }));
}

/// Rounds b into byte 0 and a into byte 1, under the low half of c.
void f2ip(const Instruction& in, Context& context) {
  const Lanes& a = read_f32(context, in[1]);
  const Lanes& b = read_f32(context, in[2]);
  const Lanes& c = context.read(in[3]);
  const auto narrow = [&](Bits x) {
    return numerics::to_integer(kIntegers[in.modifiers.type], numerics::kF32, x, rounding_of(in)) & 0xff;
  };
  context.write(in[0], each_lane([&](unsigned i) { return c[i] << 16 | narrow(a[i]) << 8 | narrow(b[i]); }));
}

constexpr Choice kToFloat{&Modifiers::type, kFloatWords};
constexpr Choice kFromFloat{&Modifiers::source_type, kFloatWords};
constexpr Choice kToInteger{&Modifiers::type, kIntegerWords};
constexpr Choice kFromInteger{&Modifiers::source_type, kIntegerWords};
constexpr Choice kToWhole{&Modifiers::rounding, "ROUND FLOOR CEIL TRUNC"};
// NaN to zero. The compiler gives it wherever neither type has 64 bits, which is the rule that `to_integer`
// has.
constexpr Choice kNanToZero{nullptr, "NTZ"};
constexpr Choice kF32Only{nullptr, "F32"};
constexpr Choice kFromWord{&Modifiers::source_type, "S32 U32", true};
constexpr Choice kToHalves{&Modifiers::type, "F16 BF16"};
constexpr Choice kPackAb{nullptr, "PACK_AB", true};
constexpr Choice kSatFinite{&Modifiers::saturate, "- SATFINITE"};
constexpr Choice kToBytes{&Modifiers::type, "- - S8 U8", true};

// clang-format off
constexpr Opcode kOpcodes[] = {
    {"F2F", OpClass::kSpecial, {kFtz, kToFloat, kFromFloat, kRounding}, "dst f:b.part", f2f, refine_f2f},
    {"FRND", OpClass::kSpecial, {kFtz, kToFloat, kToWhole}, "dst f:b.part", frnd, refine_frnd},
    {"F2I", OpClass::kSpecial, {kFtz, kToInteger, kFromFloat, kToWhole, kNanToZero}, "dst f:b.part", f2i, refine_f2i},
    {"I2F", OpClass::kSpecial, {kToFloat, kFromInteger, kRounding}, "dst b.part", i2f, refine_i2f},
    {"I2FP", OpClass::kAlu, {kF32Only, kFromWord, kRounding}, "dst b", i2f},
    {"F2FP", OpClass::kAlu, {kSatFinite, kRelu, kToHalves, kF32Only, kPackAb, kRounding}, "dst f:A f:b", f2fp},
    {"F2IP", OpClass::kAlu, {kToBytes, kF32Only, kToWhole, kNanToZero}, "dst f:A f:b c", f2ip},
};
// clang-format on

}  // namespace

Family conversion_opcodes() { return kOpcodes; }

}  // namespace fiber::exec
