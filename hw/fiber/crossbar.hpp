#pragma once

#include <vector>

#include "hw/fiber/contracts.hpp"

namespace fiber::hw {

class CrossbarModel {
 public:
  using Contract = Crossbar;

  explicit CrossbarModel(Crossbar::Params params) : stages_(params.latency) {}

  void step(const Crossbar::In& in, Crossbar::Out& out);

 private:
  struct Transfer {
    Lanes data;
    Crossbar::Route route;
  };

  std::vector<PerSubpartition<Transfer>> stages_;  ///< a ring: the stage after the newest is the oldest
  unsigned newest_ = 0;
};

}  // namespace fiber::hw
