// FIBER for CUDA kernels. Build with `fiber compile`; docs/compiler.md is the guide.
//
//   struct Pool { fiber::Shared<float> value; };
//
//   fiber::setfibernum<64>();
//   fiber::role<0, 1>([&](unsigned) {
//     auto& mine = fiber::pool<Pool>();
//     mine.value = in[fiber::lane()];
//     fiber::set_full(mine.value);
//   });
//   fiber::role<1, 1>([&](unsigned) {
//     auto& theirs = fiber::pool<Pool>(0);
//     fiber::wait_full(theirs.value);
//     out[fiber::lane()] = theirs.value;
//   });
#pragma once

#include "fiber/phases.cuh"
#include "fiber/pool.cuh"
