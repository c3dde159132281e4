#include "tb/cosim/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/text.hpp"
#include "tb/cosim/twin_cache.hpp"

namespace fiber::cosim {
namespace {

constexpr std::size_t kMismatchesKept = 5;

}  // namespace

std::string describe(const UnitResult& unit, const Mismatch& mismatch) {
  if (unit.of_netlist) {
    return fmt::format("{} {}, cycle {}: {} is {:#x} in the netlist, and should be {:#x}", unit.name,
                       mismatch.instance, mismatch.cycle, mismatch.signal, mismatch.rtl, mismatch.model);
  }
  const std::string what = mismatch.signal.empty()
                               ? mismatch.assertion
                               : fmt::format("{} is {:#x} in the RTL and {:#x} in the model", mismatch.signal,
                                             mismatch.rtl, mismatch.model);
  return fmt::format("{} {}, cycle {}: {}", unit.name, mismatch.instance, mismatch.cycle, what);
}

Instance::Instance(const TwinDesign& design, unsigned index, std::unique_ptr<Circuit> circuit,
                   DontCares inputs, UnitResult& result)
    : design_(design),
      index_(index),
      circuit_(std::move(circuit)),
      input_dont_cares_(inputs),
      result_(result),
      expected_(design.ports.outputs.back().end_word()) {}

void Instance::follow(const UnitCycle& model, Cycle cycles) {
  for (const Cycle end = cycles_ + cycles; cycles_ != end;) {
    step(model);
    if (!agrees_with(model)) {
      for (const Difference& difference : list_differences()) record(mismatch_of(difference));
    } else if (cycles_ != end && circuit_->is_at_rest()) {
      cycles_ = end;
    }
  }
}

void Instance::drive(const UnitCycle& model) {
  const bool held = step(model);
  bool usable = true;
  if (design_.unit.free_policy) {
    usable = held;
    if (held && !departed_ && !agrees_with(model)) note_departure();
  } else if (!agrees_with(model)) {
    // Wrong data cannot derail the caller, so it goes on to show in the kernel's outputs.
    for (const Difference& difference : list_differences()) {
      usable = usable && difference.in_data;
      record(mismatch_of(difference));
    }
  }
  if (usable) return;
  result_.stopped_the_run = true;
  throw IllegalAnswer(describe(result_, result_.first_mismatches.front()));
}

void Instance::finish() {
  if (cycles_ != 0 && !result_.stopped_the_run) record_failures(circuit_->step().last_cycle, cycles_ - 1);
  circuit_.reset();
  result_.cycles_compared = index_ == 0 ? cycles_ : std::min(result_.cycles_compared, cycles_);
}

bool Instance::step(const UnitCycle& model) {
  model.write_inputs(inputs_, input_dont_cares_);
  const Failures failures = circuit_->step();
  const Cycle cycle = cycles_++;
  if (*failures.last_cycle == '\0' && *failures.this_cycle == '\0') return true;
  record_failures(failures.last_cycle, cycle == 0 ? 0 : cycle - 1);
  record_failures(failures.this_cycle, cycle);
  return false;
}

bool Instance::agrees_with(const UnitCycle& model) {
  if (model.has_outputs(outputs_)) return true;
  std::copy_n(outputs_, expected_.size(), expected_.begin());
  model.write_outputs(expected_.data());
  return std::equal(expected_.begin(), expected_.end(), outputs_);
}

std::vector<Difference> Instance::list_differences() const {
  return differences(design_.ports.outputs, expected_.data(), outputs_);
}

Mismatch Instance::mismatch_of(const Difference& difference) const {
  return {.instance = index_,
          .cycle = cycles_ - 1,
          .signal = difference.signal,
          .model = difference.model,
          .rtl = difference.rtl};
}

void Instance::note_departure() {
  departed_ = true;
  if (!result_.departure) result_.departure = mismatch_of(list_differences().front());
}

void Instance::record_failures(std::string_view failures, Cycle cycle) {
  for (const std::string_view failure : split(failures, '\n')) {
    if (failure.empty()) continue;
    record({.instance = index_,
            .cycle = cycle,
            .assertion = with_users_path(design_.unit, std::string(failure))});
  }
}

void Instance::record(Mismatch mismatch) {
  if (result_.mismatches++ < kMismatchesKept) result_.first_mismatches.push_back(std::move(mismatch));
}

}  // namespace fiber::cosim
