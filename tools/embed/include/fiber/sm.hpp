// The SM as a module of your SystemC platform: see docs/embedding.md.
#pragma once

#include <fiber/launch.hpp>
#include <memory>
#include <systemc>
#include <tlm>

namespace fiber::embed {

/// Of `count` SMs that share a launch, number `index` runs CTAs index, index + count, and so on.
struct Share {
  unsigned index = 0;
  unsigned count = 1;
};

/// Runs its share of a launch from time 0, at the config's clock.
///
/// The launch holds the data, and the target decides only when things happen: a write carries the kernel's
/// bytes, but those that a read returns are not used.
class Sm : public sc_core::sc_module {
 public:
  /// What leaves L1 and the TMA engine: the base protocol, non-blocking, within one 128-byte line each.
  tlm::tlm_initiator_socket<> memory{"memory"};

  /// Throws Error if the machine cannot run the kernel.
  Sm(const sc_core::sc_module_name& name, Launch& launch, Share share = {});
  ~Sm() override;

  /// Whether it has faulted, or its CTAs have ended and memory has answered all their requests.
  [[nodiscard]] bool stopped() const;
  [[nodiscard]] const sc_core::sc_event& stopped_event() const;

  /// Throws the Error that stopped it, or one that says that it has not stopped.
  [[nodiscard]] Result result() const;

 private:
  struct Model;

  std::unique_ptr<Model> model_;
};

}  // namespace fiber::embed
