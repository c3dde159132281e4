#pragma once

namespace fiber::hw {

/// How the SM's plain logic reaches a unit. `sockets.hpp` carries each call over a TLM-2.0 socket; going
/// through this interface keeps SystemC's headers out of that logic.
template <class In, class Out>
class Port {
 public:
  virtual ~Port() = default;

  virtual void transport(const In& in, Out& out) = 0;

  Out operator()(const In& in) {
    Out out{};
    transport(in, out);
    return out;
  }
};

template <class Contract>
using PortOf = Port<typename Contract::In, typename Contract::Out>;

}  // namespace fiber::hw
