#include "hw/core/cta_dispatcher.hpp"

#include <algorithm>

namespace fiber::hw {

CtaDispatcher::CtaDispatcher(const config::Config& config, exec::Machine& machine, unsigned occupancy,
                             const Subpartitions& subpartitions, Extension& extension)
    : config_(config),
      machine_(machine),
      subpartitions_(subpartitions),
      extension_(extension),
      places_(std::min<std::uint64_t>(occupancy, (machine.grid().ctas.count() - 1) / config.chip.sms + 1)) {}

const ResidentCta& CtaDispatcher::first_resident() const {
  return **std::ranges::find_if(places_, [](const auto& cta) { return cta != nullptr; });
}

void CtaDispatcher::launch(unsigned place, Cycle now) {
  const unsigned first = place * machine_.wefts_per_cta();
  ResidentCta& cta = *(places_[place] = std::make_unique<ResidentCta>(machine_.grid().program));
  cta.state = machine_.launch(launched_++ * config_.chip.sms, first);
  ++resident_count_;

  for (exec::Weft& weft : cta.state->wefts) {
    Subpartition& home = *subpartitions_[weft.subpartition];
    WeftContext& context = *cta.contexts.emplace_back(&home.context((first + weft.id) / kSubpartitions));
    context.weft = &weft;
    context.cta = &cta;
    if (!weft.live) continue;
    home.scheduler_in().launch |= bit(context.slot);
    home.start(context, now + config_.launch.start_cycles);
  }
}

void CtaDispatcher::step(Cycle now) {
  // A place that falls empty is filled a cycle later, when the schedulers have heard of its last exit.
  if (busy()) {
    launch(static_cast<unsigned>(std::find(places_.begin(), places_.end(), nullptr) - places_.begin()), now);
  }
  for (std::unique_ptr<ResidentCta>& cta : places_) {
    if (cta == nullptr || cta->state->live_wefts != 0 || cta->open_tickets != 0) continue;
    for (WeftContext* context : cta->contexts) context->weft = nullptr;
    cta.reset();
    --resident_count_;
    extension_.cta_ended();
  }
}

}  // namespace fiber::hw
