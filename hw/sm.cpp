#include "hw/sm.hpp"

#include <string>
#include <vector>

#include "hw/core/core.hpp"
#include "hw/core/occupancy.hpp"
#include "hw/core/weft_scheduler.hpp"
#include "hw/fiber/arbiter.hpp"
#include "hw/fiber/bitmap.hpp"
#include "hw/fiber/crossbar.hpp"
#include "hw/fiber/router.hpp"
#include "hw/fiber/selector.hpp"
#include "hw/fiber/staging.hpp"
#include "hw/memory/memory_port.hpp"
#include "hw/modules.hpp"

namespace fiber::hw {

/// Builds the units as children of the SM, and binds a socket of the SM to each of theirs.
struct Sm::Parts {
  Parts(Sm& sm, const config::Config& config, exec::Grid& grid, const SimulationOptions& options)
      : clock(config.chip.clock_mhz),
        quantum(options.quantum.value_or(1)),
        machine(grid, options.observers),
        port(sm.memory, grid.memory, clock, [&sm](Cycle cycle) { sm.wake_at(cycle); }) {
    check_instruction_set(config, grid.program);
    const Occupancy occupancy = occupancy_of(config, machine);
    Stats& stats = sm.result_.stats;
    Core::Ports ports{.memory = &port};
    if (config.fiber.enabled) ports.fiber = add_fiber_units(config, options.twins);
    for (unsigned index = 0; index < kSubpartitions; ++index) {
      const std::string suffix = std::to_string(index);
      auto& scheduler = add<ContractModule<WeftSchedulerModel>>(
          "scheduler" + suffix, scheduler_params(config), options.twins, index);
      auto& registers = add<RegisterFileModule>("register_file" + suffix, config, stats);
      auto& tensor =
          add<UnitModule<TensorCore, &TensorCore::start>>("tensor_core" + suffix, TensorCore(config, stats));
      ports.subpartitions[index] = {link(scheduler.socket), link(registers.issue), link(registers.spare),
                                    link(tensor.socket)};
      if (ports.fiber) ports.fiber->reads.banks[index] = link(*registers.remote);
    }
    ports.shared_memory = link(add<UnitModule<SharedMemory, &SharedMemory::access>>(
                                   "shared_memory", SharedMemory(config.shared, stats))
                                   .socket);
    ports.l1 =
        link(add<UnitModule<L1Cache, &L1Cache::look_up>>("l1", L1Cache(occupancy.l1_bytes, config.l1.ways))
                 .socket);
    core.emplace(config, machine, occupancy, ports, options, sm.result_);
  }

  FiberPorts add_fiber_units(const config::Config& config, TwinFactory* twins) {
    FiberPorts ports;
    for (unsigned index = 0; index < kSubpartitions; ++index) {
      const std::string suffix = std::to_string(index);
      auto& selector =
          add<ContractModule<SelectorModel>>("selector" + suffix, Selector::Params{}, twins, index);
      auto& staging =
          add<ModuleWithState<StagingModel>>("staging" + suffix, staging_params(config), twins, index);
      ports.operands[index] = {link(selector.socket), link(staging.socket), link(staging.state)};
    }
    auto& router = add<ModuleWithState<RouterModel>>("router", router_params(config), twins, 0U);
    ports.reads.router = link(router.socket);
    ports.reads.router_state = link(router.state);
    ports.reads.arbiter =
        link(add<ContractModule<ArbiterModel>>("arbiter", arbiter_params(config), twins, 0U).socket);
    ports.reads.crossbar =
        link(add<ContractModule<CrossbarModel>>("crossbar", crossbar_params(config), twins, 0U).socket);
    ports.bitmap = link(add<ContractModule<BitmapModel>>("bitmap", bitmap_params(config), twins, 0U).socket);
    return ports;
  }

  template <class Module, class... Arguments>
  Module& add(const std::string& name, Arguments&&... arguments) {
    auto module = std::make_unique<Module>(name.c_str(), std::forward<Arguments>(arguments)...);
    Module& added = *module;
    children.push_back(std::move(module));
    return added;
  }

  template <class In, class Out>
  Port<In, Out>* link(TargetSocket<In, Out>& target) {
    const std::string name =
        std::string("to_") + target.get_parent_object()->basename() + "_" + target.basename();
    auto& initiator = add<InitiatorSocket<In, Out>>(name);
    initiator.bind(static_cast<tlm::tlm_target_socket<kCallWidth, CallProtocol<In, Out>>&>(target));
    return &initiator;
  }

  Clock clock;
  Cycle quantum;
  exec::Machine machine;
  MemoryPort port;
  std::vector<std::shared_ptr<void>> children;  ///< sc_object's destructor is not public
  std::optional<Core> core;
};

Sm::Sm(const sc_core::sc_module_name& name, const config::Config& config, exec::Grid& grid,
       const SimulationOptions& options)
    : sc_module(name), parts_(std::make_unique<Parts>(*this, config, grid, options)) {
  SC_METHOD(tick);
  sensitive << tick_;
}

Sm::~Sm() = default;

void Sm::wake_at(Cycle cycle) {
  // An event keeps only its earliest notification, and every step asks for the next one anew.
  tick_.notify(parts_->clock.start_of(cycle) - sc_core::sc_time_stamp());
}

void Sm::tick() {
  if (stopped_) return;
  try {
    Cycle now = parts_->clock.cycle_at(sc_core::sc_time_stamp());
    Cycle next = parts_->core->finished() ? kNever : now;
    for (const Cycle end = now + parts_->quantum; next < end;) next = parts_->core->step(now = next);
    if (next != kNever) return wake_at(next);
    if (!parts_->core->finished() || !parts_->port.drain(now)) return;
  } catch (...) {
    // SystemC would turn it into a report of its own, and lose its type.
    fault_ = std::current_exception();
  }
  stopped_ = true;
  stopped_event_.notify(sc_core::SC_ZERO_TIME);
}

const SimulationResult& Sm::result() const {
  if (fault_) std::rethrow_exception(fault_);
  if (!stopped_) throw KernelFault({}, "the simulation ended before the kernel did");
  return result_;
}

}  // namespace fiber::hw
