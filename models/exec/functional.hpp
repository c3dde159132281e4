#pragma once

#include <cstdint>
#include <functional>

#include "models/exec/effects.hpp"
#include "models/exec/grid.hpp"
#include "models/exec/machine.hpp"

namespace fiber::exec {

struct FunctionalOptions {
  /// With no time to count, `--max-cycles` bounds the instructions of any one weft. 0: no limit.
  std::uint64_t max_weft_instructions = 0;
  /// Picks the CTAs to run, by linear index. Empty: all.
  std::function<bool(std::uint64_t)> wanted;
  /// If given, it sees each instruction that has run.
  std::function<void(unsigned pc, const Effects&)> observer;
  /// If given, each CTA gets an observer from it, such as the checks of `check::Checker`.
  ObserverFactory* observers = nullptr;
};

struct FunctionalResult {
  std::uint64_t warp_instructions = 0;
};

/// Computes the grid's outputs, one CTA after another. Throws KernelFault.
FunctionalResult run_functional(Grid& grid, const FunctionalOptions& options = {});

/// Likewise for one CTA, whatever `options.wanted` says, in a time that does not grow with the grid.
FunctionalResult run_cta(Machine& machine, std::uint64_t index, const FunctionalOptions& options);

}  // namespace fiber::exec
