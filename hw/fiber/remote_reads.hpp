#pragma once

#include "hw/fiber/remote_operands.hpp"

namespace fiber::hw {

/// Joins the staging buffers to one another's banks. A request that wins the arbiter in one cycle reads its
/// bank and enters the crossbar in the next.
class RemoteReads {
 public:
  struct Ports {
    PortOf<Arbiter>* arbiter = nullptr;
    PortOf<Crossbar>* crossbar = nullptr;
    PerSubpartition<PortOf<RegisterFile::Remote>*> banks{};
  };

  RemoteReads(const config::Fiber& params, const exec::Machine& machine, const Ports& ports, Stats& stats)
      : unlimited_ports_(params.unlimited_ports), machine_(machine), ports_(ports), stats_(stats) {}

  struct Result {
    unsigned granted = 0;  ///< a bit for each requester
    Crossbar::Out delivered;
  };
  Result step(const PerSubpartition<Staging::Request>& requests, Cycle now);

 private:
  bool unlimited_ports_;
  const exec::Machine& machine_;
  Ports ports_;
  Stats& stats_;
  Crossbar::In entering_;
  unsigned reserve_ = 0;
};

}  // namespace fiber::hw
