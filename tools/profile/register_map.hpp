#pragma once

#include <bitset>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "tools/profile/events.hpp"
#include "tools/report/json.hpp"

namespace fiber::profile {

/// Calls `visit(address, shared, writes)` for each of the SM's vector registers that the instruction names.
template <class Visit>
void for_each_register(const isa::Instruction& instruction, const exec::Weft& weft, Visit visit) {
  const auto walk = [&](const isa::RegisterRun& run, bool writes) {
    for (unsigned index = run.index; index < run.index + run.width; ++index) {
      const unsigned in_window =
          weft.subpartition * kRegistersPerSubpartition + (weft.window + index) % kRegistersPerSubpartition;
      visit(run.shared ? (weft.view + index) % kVectorRegisters : in_window, run.shared, writes);
    }
  };
  for (const isa::RegisterRun& source : instruction.sources) walk(source, false);
  walk(instruction.destination, true);
}

/// Which wefts use each register in each phase, and the roles that those wefts fall into.
class RegisterMap {
 public:
  static constexpr std::size_t kMostPhases = 32;

  explicit RegisterMap(const exec::Program& program) : program_(&program) {}

  void cta_begins(unsigned slot, unsigned fibers);
  void issued(const Issue& issue, Cycle now);

  /// A register is [address, reads, writes, remote reads, owner, roles that write it, roles that read it].
  [[nodiscard]] report::Json json() const;

 private:
  using Wefts = std::bitset<exec::kMaxWefts>;

  struct Register {
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::uint64_t remote_reads = 0;
    std::optional<unsigned> owner;  ///< the last weft to name it in its window
    Wefts writers;                  ///< as a shared register
    Wefts readers;
  };
  struct Weft {
    std::vector<bool> ran;  ///< by instruction
    std::uint64_t issues = 0;
  };
  struct Phase {
    std::optional<unsigned> begun_by;  ///< the first instruction to start it; nothing for the launch
    unsigned fibers = 0;
    std::uint64_t cycles = 0;  ///< in which the SM's latest issue was in it
    std::map<unsigned, Weft> wefts;
    std::vector<Register> registers = std::vector<Register>(kVectorRegisters);
  };
  struct Resize {
    unsigned pc = 0;
    unsigned fibers = 0;
  };

  /// Null past `kMostPhases`.
  Phase* phase_begun_by(std::optional<unsigned> pc, unsigned fibers);
  void note(Phase& phase, const Issue& issue) const;
  [[nodiscard]] report::Json json_of(const Phase& phase) const;

  const exec::Program* program_;
  std::deque<Phase> phases_;
  bool left_some_out_ = false;
  std::vector<std::array<Phase*, exec::kMaxWefts>> current_;  ///< by CTA slot and weft
  std::optional<Resize> resize_;                              ///< that some weft has come to
  Phase* latest_ = nullptr;
  Cycle latest_issue_ = 0;
};

}  // namespace fiber::profile
