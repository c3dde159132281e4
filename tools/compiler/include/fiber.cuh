// FIBER for CUDA kernels. Build with `fiber compile`; docs/compiler.md is the guide.
//
//   fiber::pool<float> value;
//   fiber::setfibernum<64>();
//   fiber::role<0, 1>([&](unsigned) {
//     value = in[fiber::lane()];
//     fiber::set_full(value);
//   });
//   fiber::role<1, 1>([&](unsigned) {
//     fiber::wait_full(value);
//     out[fiber::lane()] = value;
//   });
#pragma once

#include "fiber/channel.cuh"
#include "fiber/phases.cuh"
#include "fiber/pool.cuh"
