// The SM's units as SystemC modules: sockets in front of the plain classes that hold the logic.
#pragma once

#include <memory>
#include <utility>

#include "hw/core/register_file.hpp"
#include "hw/fiber/twin.hpp"
#include "hw/sockets.hpp"

namespace fiber::hw {

/// A unit with one socket, which calls `kMethod` of its logic.
template <class Logic, auto kMethod>
class UnitModule : public sc_core::sc_module {
  Logic logic_;

 public:
  MethodSocket<Logic, Logic, kMethod> socket{"socket", logic_};

  UnitModule(const sc_core::sc_module_name& name, Logic logic) : sc_module(name), logic_(std::move(logic)) {}
};

class RegisterFileModule : public sc_core::sc_module {
  RegisterFile logic_;

 public:
  using RemoteSocket = MethodSocket<RegisterFile::Remote, RegisterFile, &RegisterFile::remote>;

  MethodSocket<RegisterFile::Issue, RegisterFile, &RegisterFile::issue> issue{"issue", logic_};
  MethodSocket<RegisterFile::Spare, RegisterFile, &RegisterFile::spare> spare{"spare", logic_};
  /// A baseline has no arbiter, and no such socket.
  std::unique_ptr<RemoteSocket> remote;

  RegisterFileModule(const sc_core::sc_module_name& name, const config::Config& config, Stats& stats)
      : sc_module(name), logic_(config.registers, stats) {
    if (config.fiber.enabled) remote = std::make_unique<RemoteSocket>("remote", logic_);
  }
};

/// A unit with a cycle contract: a transaction is one cycle of the model, which the twin, if any, then
/// follows or answers in its place.
template <class Model>
class ContractModule : public sc_core::sc_module {
 public:
  using Contract = typename Model::Contract;

  void step(const typename Contract::In& in, typename Contract::Out& out) {
    step_unit(model_, twin_.get(), in, out);
  }

  MethodSocket<Contract, ContractModule, &ContractModule::step> socket{"socket", *this};

  ContractModule(const sc_core::sc_module_name& name, typename Contract::Params params, TwinFactory* twins,
                 unsigned instance)
      : sc_module(name),
        model_(params),
        twin_(twins != nullptr ? twins->make(Contract{}, instance) : nullptr) {}

 protected:
  [[nodiscard]] const Model& model() const { return model_; }

 private:
  Model model_;
  std::unique_ptr<Twin<Contract>> twin_;
};

/// A unit whose registered outputs the SM needs before it can step it. The model serves `state` even if a
/// twin answers: the contract leaves no choice, so that twin must show the same in its next step, or the run
/// ends.
template <class Model>
class ModuleWithState : public ContractModule<Model> {
 public:
  MethodSocket<typename Model::State, const Model, &Model::show_state> state{"state", this->model()};

  using ContractModule<Model>::ContractModule;
};

}  // namespace fiber::hw
