// Comes before any Highway header. The vector code is built for AVX2 and 64-bit NEON alone: both have a fused
// multiply-add and IEEE conversions of f16, which Highway only approximates elsewhere. Other hosts take the
// scalar code.
#pragma once

#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define FIBER_SIMD_TARGET (HWY_TARGET == HWY_AVX2 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64))
