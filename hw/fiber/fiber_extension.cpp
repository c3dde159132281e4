#include "hw/fiber/fiber_extension.hpp"

#include <algorithm>

#include "hw/fiber/busy_bits.hpp"
#include "hw/fiber/resizer.hpp"

namespace fiber::hw {
namespace {

class FiberExtension final : public Extension {
 public:
  FiberExtension(const config::Config& config, exec::Machine& machine, const Subpartitions& subpartitions,
                 const FiberPorts& ports, Stats& stats, bool every_cycle)
      : program_(machine.grid().program),
        reads_(config.fiber, machine, ports.reads, stats),
        tensor_buffers_(config.fiber.tensor_buffer_entries),
        bits_(config, program_, subpartitions, *ports.bitmap, bit_history_, stats),
        resizer_(config, machine, subpartitions, stats),
        every_cycle_(every_cycle) {
    operands_.reserve(kSubpartitions);
    for (unsigned index = 0; index < kSubpartitions; ++index) {
      operands_.emplace_back(index, config, machine, ports.operands[index], every_cycle);
    }
  }

  void begin_cycle(Cycle now) override {
    if (!bits_.busy() && !every_cycle_) return;
    for (const WeftContext* passed : bits_.step(now)) {
      if (passed != nullptr) resumed(*passed);
    }
  }

  [[nodiscard]] std::uint64_t lacking_sources(unsigned subpartition) const override {
    return operands_[subpartition].lacking_sources();
  }

  void gather(const WeftContext& context, const isa::Instruction& instruction,
              IssueOperands& operands) override {
    operands_[context.subpartition].gather(context, instruction, operands);
  }

  void issued(WeftContext& context, unsigned pc, const exec::Effects& effects, Cycle now) override {
    switch (effects.event) {
      case exec::Event::kBitWait: bits_.wait(context, pc, effects.bits); break;
      case exec::Event::kBitSet: bits_.set(context, pc, effects.bits, now); break;
      case exec::Event::kSetFiberNum: resizer_.arrive(context, pc, effects.fibers); break;
      default: break;
    }
    operands_[context.subpartition].issued(context, program_.instructions[pc], effects);
  }

  void resumed(const WeftContext& context) override { operands_[context.subpartition].look_ahead(context); }

  TensorBuffers* tensor_buffers() override { return &tensor_buffers_; }

  void product_completed(WeftContext& context, Cycle now) override { bits_.product_completed(context, now); }

  void end_cycle(Cycle now) override {
    RemoteReads::Result result;
    if (operands_busy() || every_cycle_) {
      PerSubpartition<Staging::Request> requests;
      std::ranges::transform(operands_, requests.begin(), &RemoteOperands::request);
      result = reads_.step(requests, tensor_buffers_.requests(now), now);
      tensor_buffers_.end_cycle(result.tensor.taken, result.tensor.delivered);
    }
    for (unsigned index = 0; index < kSubpartitions; ++index) {
      operands_[index].end_cycle(has_bit(result.staging.taken, index),
                                 result.staging.delivered.delivery[index]);
    }
    resizer_.end_cycle(!operands_busy() && !bits_.sets_under_way(), now);
  }

  void cta_ended() override { bits_.clear(); }

  [[nodiscard]] bool busy() const override { return operands_busy() || bits_.busy() || resizer_.busy(); }

 private:
  [[nodiscard]] bool operands_busy() const {
    return tensor_buffers_.busy() || std::ranges::any_of(operands_, &RemoteOperands::busy);
  }

  const exec::Program& program_;
  std::vector<RemoteOperands> operands_;
  RemoteReads reads_;
  TensorBuffers tensor_buffers_;
  BusyBits bits_;
  Resizer resizer_;
  bool every_cycle_;
};

}  // namespace

std::unique_ptr<Extension> make_fiber_extension(const config::Config& config, exec::Machine& machine,
                                                const Subpartitions& subpartitions, const FiberPorts& ports,
                                                Stats& stats, bool every_cycle) {
  return std::make_unique<FiberExtension>(config, machine, subpartitions, ports, stats, every_cycle);
}

}  // namespace fiber::hw
