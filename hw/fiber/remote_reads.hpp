#pragma once

#include "hw/fiber/remote_operands.hpp"
#include "hw/fiber/tensor_buffers.hpp"

namespace fiber::hw {

/// Joins the staging buffers and the tensor buffers to one another's banks. A request that wins the arbiter
/// in one cycle reads its bank and enters the crossbar in the next.
///
/// A subpartition has one request line, which its two buffers take in turns. A request keeps the line until
/// it is granted.
class RemoteReads {
 public:
  struct Ports {
    PortOf<Arbiter>* arbiter = nullptr;
    PortOf<Crossbar>* crossbar = nullptr;
    PerSubpartition<PortOf<RegisterFile::Remote>*> banks{};
  };

  RemoteReads(const config::Fiber& params, const exec::Machine& machine, const Ports& ports, Stats& stats)
      : unlimited_ports_(params.unlimited_ports), machine_(machine), ports_(ports), stats_(stats) {}

  struct Service {
    unsigned granted = 0;  ///< a bit for each subpartition
    Crossbar::Out delivered;
  };
  struct Result {
    Service staging;
    Service tensor;
  };
  Result step(const PerSubpartition<Staging::Request>& staging, const TensorBuffers::Requests& tensor,
              Cycle now);

 private:
  /// A bit for each subpartition whose line that buffer has.
  struct Lines {
    unsigned staging = 0;
    unsigned tensor = 0;
  };

  [[nodiscard]] Lines share_lines(const PerSubpartition<Staging::Request>& staging,
                                  const TensorBuffers::Requests& tensor) const;
  void deliver(Result& result);
  /// Returns those that are granted.
  unsigned arbitrate(const PerSubpartition<Staging::Request>& requests, Cycle now);

  bool unlimited_ports_;
  const exec::Machine& machine_;
  Ports ports_;
  Stats& stats_;
  Crossbar::In entering_;
  unsigned reserve_ = 0;
  Lines kept_;                                  ///< by requests that have lost
  unsigned stagings_turn_ = 0;                  ///< the lines that served the tensor buffer last
  PerSubpartition<Ring<unsigned>> for_tensor_;  ///< by receiver: 1 or 0 for each register in the crossbar
};

}  // namespace fiber::hw
