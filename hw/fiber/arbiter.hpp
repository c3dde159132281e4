#pragma once

#include <optional>

#include "hw/fiber/contracts.hpp"

namespace fiber::hw {

class ArbiterModel {
 public:
  using Contract = Arbiter;

  explicit ArbiterModel(Arbiter::Params params) : params_(params) {}

  void step(const Arbiter::In& in, Arbiter::Out& out);

 private:
  [[nodiscard]] bool starved(unsigned requester) const {
    return losses_[requester] >= params_.starvation_limit;
  }
  [[nodiscard]] std::optional<unsigned> winner(const Arbiter::In& in, unsigned sender) const;

  Arbiter::Params params_;
  PerSubpartition<unsigned> pointer_{};  ///< by sender
  PerSubpartition<unsigned> losses_{};   ///< by requester
};

}  // namespace fiber::hw
