#include "hw/sm.hpp"

#include <fmt/core.h>

#include <fiber/sm.hpp>

#include "tools/embed/state.hpp"

namespace fiber::embed {
namespace {

void check_platform(Share share, std::uint64_t ctas) {
  if (share.index >= share.count)
    throw InputError({}, fmt::format("there is no SM number {} among {}", share.index, share.count));
  if (share.index >= ctas)
    throw InputError({}, fmt::format("a grid of {} CTAs leaves none for SM number {}", ctas, share.index));
  if (sc_core::sc_get_time_resolution().to_seconds() > 2e-12)
    throw InputError({}, "the SM's clock needs a time resolution of 1 ps or finer");
}

/// The platform is the chip: no CTA is left to SMs that are not simulated.
config::Config without_other_sms(config::Config config) {
  config.chip.sms = 1;
  return config;
}

}  // namespace

struct Sm::Model {
  Model(const std::shared_ptr<Launch::State>& launched, Share share)
      : launch(launched),
        config(without_other_sms(launch->config)),
        options{.max_cycles = launch->max_cycles, .turn = hw::Turn{share.index, share.count}},
        sm("model", config, launch->grid, options) {}

  std::shared_ptr<Launch::State> launch;
  config::Config config;
  hw::SimulationOptions options;
  hw::Sm sm;
};

Sm::Sm(const sc_core::sc_module_name& name, Launch& launch, Share share) : sc_module(name) {
  with_public_errors([&] {
    check_platform(share, launch.ctas());
    model_ = std::make_unique<Model>(launch.state_, share);
  });
  model_->sm.memory.bind(memory);
}

Sm::~Sm() = default;

bool Sm::stopped() const { return model_->sm.stopped(); }

const sc_core::sc_event& Sm::stopped_event() const { return model_->sm.stopped_event(); }

Result Sm::result() const {
  return with_public_errors([this] { return result_of(model_->sm.result()); });
}

}  // namespace fiber::embed
