#pragma once

#include <memory>
#include <systemc>

namespace fiber::hw {

/// SystemC elaborates once in a context, so each simulation gets a new one.
class FreshContext {
 public:
  FreshContext() { sc_core::sc_curr_simcontext = context_.get(); }
  FreshContext(const FreshContext&) = delete;
  FreshContext& operator=(const FreshContext&) = delete;
  ~FreshContext() {
    context_.reset();
    sc_core::sc_curr_simcontext = previous_;
  }

 private:
  sc_core::sc_simcontext* previous_ = sc_core::sc_curr_simcontext;
  std::unique_ptr<sc_core::sc_simcontext> context_ = std::make_unique<sc_core::sc_simcontext>();
};

}  // namespace fiber::hw
