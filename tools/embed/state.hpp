// What the public classes hide, and how the model's results and errors become theirs.
#pragma once

#include <fiber/launch.hpp>

#include "hw/simulate.hpp"
#include "models/launch/launch.hpp"

namespace fiber::embed {

struct Launch::State {
  launch::Launch launch;
  exec::Grid grid;
  config::Config config;
  std::uint64_t max_cycles = 0;
};

Result result_of(const hw::SimulationResult& simulated);

/// The model computes with the host's floats, so a program that has changed their mode would get other bits.
void require_ieee_arithmetic();

/// Calls `work`, and turns the model's errors into the public one.
template <class Work>
auto with_public_errors(Work work) {
  try {
    require_ieee_arithmetic();
    return work();
  } catch (const fiber::Error& error) {
    throw Error(static_cast<Error::Kind>(error.status()), error.what());
  }
}

}  // namespace fiber::embed
