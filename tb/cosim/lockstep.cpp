#include "tb/cosim/lockstep.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <list>
#include <optional>
#include <tuple>

#include "models/base/error.hpp"
#include "models/base/text.hpp"
#include "tb/cosim/shim/verilated_twin.hpp"
#include "tb/cosim/signals.hpp"
#include "tb/cosim/twin_cache.hpp"
#include "tb/cosim/waveform.hpp"

namespace fiber::cosim {
namespace {

constexpr std::size_t kMismatchesKept = 5;

using MakeTwin = decltype(&fiber_make_twin);

/// The object stays loaded: Verilator's runtime leaves thread-local state that points into it.
MakeTwin load(const std::string& path) {
  void* object = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* make = object == nullptr ? nullptr : dlsym(object, "fiber_make_twin");
  if (make == nullptr) {
    throw InputError(
        {path},
        fmt::format("cannot load this twin: {}\n  hint: delete it, and it is built again", dlerror()));
  }
  return reinterpret_cast<MakeTwin>(make);
}

struct Unit {
  TwinDesign design;
  MakeTwin make = nullptr;
  UnitResult result;
};

/// One instance of a unit's RTL, as words.
class Instance {
 public:
  Instance(Unit& unit, unsigned index, const std::string& vcd_path)
      : unit_(unit),
        index_(index),
        rtl_(unit.make(vcd_path.c_str())),
        expected_(unit.design.ports.outputs.back().end_word()) {}

  std::uint32_t* inputs() { return rtl_->inputs(); }

  /// Runs a cycle. Returns a copy of the RTL's outputs, for the caller to write the model's over: what the
  /// model does not care about then agrees by itself.
  std::uint32_t* step() {
    end_last_cycle();
    std::copy_n(rtl_->outputs(), expected_.size(), expected_.begin());
    return expected_.data();
  }

  void compare() {
    if (!std::equal(expected_.begin(), expected_.end(), rtl_->outputs())) {
      for (auto& [signal, model, rtl] :
           differences(unit_.design.ports.outputs, expected_.data(), rtl_->outputs())) {
        record(
            {.instance = index_, .cycle = cycle_, .signal = std::move(signal), .model = model, .rtl = rtl});
      }
    }
    ++cycle_;
  }

  void finish() {
    end_last_cycle();
    rtl_.reset();
    Cycle& compared = unit_.result.cycles_compared;
    compared = index_ == 0 ? cycle_ : std::min(compared, cycle_);
  }

 private:
  void end_last_cycle() {
    const char* failures = rtl_->step();
    if (*failures == '\0') return;
    for (const std::string_view failure : split(failures, '\n')) {
      if (failure.empty()) continue;
      record({.instance = index_,
              .cycle = cycle_ == 0 ? 0 : cycle_ - 1,
              .assertion = with_users_path(unit_.design.unit, std::string(failure))});
    }
  }

  void record(Mismatch mismatch) {
    if (unit_.result.mismatches++ < kMismatchesKept)
      unit_.result.first_mismatches.push_back(std::move(mismatch));
  }

  Unit& unit_;
  unsigned index_;
  std::unique_ptr<VerilatedTwin> rtl_;
  std::vector<std::uint32_t> expected_;
  Cycle cycle_ = 0;
};

template <class Contract>
class Follower final : public hw::Twin<Contract> {
 public:
  Follower(Instance& instance, typename Contract::Params params) : instance_(instance), params_(params) {}

  void follow(const typename Contract::In& in, const typename Contract::Out& model) override {
    SignalWriter inputs(instance_.inputs(), SignalWriter::DontCares::kWrite);
    list_signals(inputs, params_, in);
    SignalWriter expected(instance_.step(), SignalWriter::DontCares::kLeave);
    list_signals(expected, params_, model);
    instance_.compare();
  }

 private:
  Instance& instance_;
  typename Contract::Params params_;
};

template <class Contract>
struct Sized {
  typename Contract::Params params;

  void fill_in(TwinDesign& design) const {
    if (design.unit.name == Contract::kName) design.ports = ports_of<Contract>(params);
  }
};

}  // namespace

struct Lockstep::State {
  explicit State(const config::Config& config)
      : contracts{{},
                  {hw::arbiter_params(config)},
                  {hw::crossbar_params(config)},
                  {hw::staging_params(config)},
                  {hw::bitmap_params(config)},
                  {hw::scheduler_params(config)}} {}

  Instance& add_instance(std::string_view name, unsigned index) {
    const auto unit =
        std::ranges::find(units, name, [](const Unit& u) -> std::string_view { return u.result.name; });
    if (unit == units.end()) throw std::logic_error(fmt::format("no twin of the {} was asked for", name));
    const std::string vcd_path = waveform ? waveform->add_part(fmt::format("{}{}", name, index)) : "";
    return instances.emplace_back(*unit, index, vcd_path);
  }

  template <class Contract>
  std::unique_ptr<hw::Twin<Contract>> make(Contract /*contract*/, unsigned index) {
    return std::make_unique<Follower<Contract>>(add_instance(Contract::kName, index),
                                                std::get<Sized<Contract>>(contracts).params);
  }

  std::tuple<Sized<hw::Selector>, Sized<hw::Arbiter>, Sized<hw::Crossbar>, Sized<hw::Staging>,
             Sized<hw::Bitmap>, Sized<hw::WeftScheduler>>
      contracts;
  std::optional<Waveform> waveform;
  std::vector<Unit> units;
  std::list<Instance> instances;
};

std::string describe(const UnitResult& unit, const Mismatch& mismatch) {
  const std::string what = mismatch.signal.empty()
                               ? mismatch.assertion
                               : fmt::format("{} is {:#x} in the RTL and {:#x} in the model", mismatch.signal,
                                             mismatch.rtl, mismatch.model);
  return fmt::format("{} {}, cycle {}: {}", unit.name, mismatch.instance, mismatch.cycle, what);
}

Lockstep::Lockstep(const config::Config& config, const std::vector<RtlUnit>& units,
                   const std::string& vcd_path)
    : state_(std::make_unique<State>(config)) {
  if (!vcd_path.empty()) state_->waveform.emplace(vcd_path);
  std::vector<TwinDesign> designs;
  for (const RtlUnit& unit : units) {
    TwinDesign& design = designs.emplace_back(TwinDesign{.unit = unit});
    std::apply([&design](const auto&... contract) { (contract.fill_in(design), ...); }, state_->contracts);
  }
  const std::vector<std::string> paths = cached_twins(designs, !vcd_path.empty());
  for (std::size_t i = 0; i < designs.size(); ++i) {
    state_->units.push_back(
        {.design = designs[i], .make = load(paths[i]), .result = {.name = units[i].name}});
  }
}

Lockstep::~Lockstep() = default;

std::unique_ptr<hw::Twin<hw::Selector>> Lockstep::make(hw::Selector contract, unsigned instance) {
  return state_->make(contract, instance);
}

std::unique_ptr<hw::Twin<hw::Arbiter>> Lockstep::make(hw::Arbiter contract, unsigned instance) {
  return state_->make(contract, instance);
}

std::unique_ptr<hw::Twin<hw::Crossbar>> Lockstep::make(hw::Crossbar contract, unsigned instance) {
  return state_->make(contract, instance);
}

std::unique_ptr<hw::Twin<hw::Staging>> Lockstep::make(hw::Staging contract, unsigned instance) {
  return state_->make(contract, instance);
}

std::unique_ptr<hw::Twin<hw::Bitmap>> Lockstep::make(hw::Bitmap contract, unsigned instance) {
  return state_->make(contract, instance);
}

std::unique_ptr<hw::Twin<hw::WeftScheduler>> Lockstep::make(hw::WeftScheduler contract, unsigned instance) {
  return state_->make(contract, instance);
}

std::vector<UnitResult> Lockstep::finish() {
  for (Instance& instance : state_->instances) instance.finish();
  if (state_->waveform) state_->waveform->write();
  std::vector<UnitResult> results;
  results.reserve(state_->units.size());
  for (const Unit& unit : state_->units) results.push_back(unit.result);
  return results;
}

}  // namespace fiber::cosim
