#include "hw/fiber/crossbar.hpp"

namespace fiber::hw {

void CrossbarModel::step(const Crossbar::In& in, Crossbar::Out& out) {
  const unsigned oldest = newest_ + 1 == stages_.size() ? 0 : newest_ + 1;
  for (unsigned receiver = 0; receiver < kSubpartitions; ++receiver) {
    Transfer& entering = stages_[newest_][receiver];
    entering.route = in.route[receiver];
    if (entering.route.valid) entering.data = *in.data[entering.route.sender];

    const Transfer& leaving = stages_[oldest][receiver];
    out.delivery[receiver] = {leaving.route.valid, leaving.route.entry,
                              leaving.route.valid ? &leaving.data : nullptr};
  }
  newest_ = oldest;
}

}  // namespace fiber::hw
