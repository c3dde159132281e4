#pragma once

#include <map>
#include <memory>
#include <vector>

#include "tools/profile/register_map.hpp"
#include "tools/profile/timeline.hpp"

namespace fiber::profile {

/// What the page shows beyond the report. Its size does not depend on the length of the run.
class Profile {
 public:
  explicit Profile(const exec::Program& program) : program_(program) {}

  /// Before all else.
  void restart() { run_ = std::make_unique<Run>(program_); }

  void cta_begins(unsigned slot, unsigned fibers) { run_->registers.cta_begins(slot, fibers); }
  void spent(const Span& span) { run_->timeline.spent(span.reason, span.from, span.to); }
  /// The span was a wait for the scoreboard of instruction `pc`.
  void awaited(const Span& span, unsigned pc) {
    run_->instructions[span.pc].awaited[pc] += span.to - span.from;
  }
  void issued(const Issue& issue, Cycle now);
  void used(const hw::Use& use);
  void requested(const RemoteRequest& request, Cycle now);
  void memory_used(const hw::MemoryUse& total, Cycle now) { run_->timeline.memory_used(total, now); }

  /// Adds `timeline`, `register_map` and `crossbar`.
  void describe_run(const config::Config& config, Cycle cycles, report::Json& json) const;
  /// Adds what it has of `busy`, `awaited`, `remote_sources` and `port_conflicts`.
  void describe_instruction(unsigned pc, report::Json& json) const;

 private:
  struct Instruction {
    std::map<hw::Unit, Cycle> busy;
    std::map<unsigned, Cycle> awaited;  ///< by the instruction that it waited for
    std::uint64_t remote_sources = 0;
    std::uint64_t port_conflicts = 0;
  };
  /// A request does not name its instruction. A warpgroup's product asks after it issues, and others before.
  struct RemoteRegister {
    std::optional<unsigned> product;  ///< if one was the last to name it
    std::uint64_t unclaimed_conflicts = 0;
  };
  struct Run {
    explicit Run(const exec::Program& program)
        : registers(program), instructions(program.instructions.size()) {}

    Timeline timeline;
    RegisterMap registers;
    std::vector<Instruction> instructions;
    std::array<std::array<RemoteRegister, kVectorRegisters>, kSubpartitions> remote{};  ///< by receiver
    std::array<std::uint64_t, std::size_t{kSubpartitions} * kSubpartitions>
        carried{};  ///< by sender, receiver
    std::array<std::uint64_t, std::size_t{kSubpartitions} * kBanksPerSubpartition> conflicts{};  ///< by bank
  };

  const exec::Program& program_;
  std::unique_ptr<Run> run_;
};

}  // namespace fiber::profile
