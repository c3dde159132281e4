#include "models/check/weak_bits.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "models/check/finding.hpp"
#include "models/control/flight.hpp"
#include "models/control/waits.hpp"
#include "models/isa/fasm.hpp"

namespace fiber::check {
namespace {

using control::Profile;

constexpr const char* kRecompute =
    "`fiber compile --control-bits-only` computes a listing's control bits afresh";

/// Gives V registers their addresses, or the R names that they have in the weft's window.
Profile located(const Profile& op, unsigned view, unsigned window_address) {
  const unsigned window_registers =
      std::min<unsigned>(isa::kRZ, kRegistersPerSubpartition - window_address % kRegistersPerSubpartition);
  Profile result = op;
  result.located = true;
  result.clear_accesses();
  for (control::Access access : op.accesses) {
    if (access.pooled) access.index = (view + access.index) % kVectorRegisters;
    if (access.pooled && access.index >= window_address && access.index < window_address + window_registers) {
      access.file = control::File::kVector;
      access.index -= window_address;
    }
    result.add(access);
  }
  return result;
}

/// Whether the two clash on a register that one names as R, and the other as V.
bool clash_under_two_names(const Profile& first, const Profile& second) {
  return std::ranges::any_of(first.accesses, [&](const control::Access& one) {
    return std::ranges::any_of(second.accesses, [&](const control::Access& other) {
      return one.pooled != other.pooled && one.clashes_with(other);
    });
  });
}

const char* hint_for(const Profile& first, const Profile& second) {
  if (first.pipe == control::Pipe::kGroup && control::disturbs_product(first, second))
    return "a product's registers are free only after a WARPGROUP.DEPBAR that covers it";
  if (clash_under_two_names(first, second))
    return "one register has an R and a V name here, which `fiber compile` takes for two registers; use one "
           "name, or write these bits yourself";
  return kRecompute;
}

class WeakBits : public exec::ObserverFactory {
 public:
  WeakBits(const exec::Program& program, const control::Code& code) : program_(program), code_(code) {}

  std::unique_ptr<exec::Observer> observe(const exec::Machine& machine, const exec::Cta& cta) override;

  [[nodiscard]] const exec::Program& program() const { return program_; }

  /// It lasts as long as this does.
  const Profile& profile_of(const exec::Step& step) {
    const Profile& op = code_.profiles[step.pc];
    if (!op.reads_pool && !op.writes_pool) return op;
    const unsigned window_address = step.weft.subpartition * kRegistersPerSubpartition + step.weft.window;
    const std::tuple key{step.pc, step.weft.view, window_address};
    auto known = located_.find(key);
    if (known == located_.end())
      known = located_.emplace(key, located(op, step.weft.view, window_address)).first;
    return known->second;
  }

 private:
  const exec::Program& program_;
  const control::Code& code_;
  std::map<std::tuple<unsigned, unsigned, unsigned>, Profile> located_;
};

class CtaWatch : public exec::Observer {
 public:
  CtaWatch(WeakBits& check, const exec::Cta& cta) : check_(check), cta_(cta), wefts_(cta.wefts.size()) {}

  void issuing(const exec::Step& step) override {
    const Profile& op = check_.profile_of(step);
    if (const auto cause = control::own_weakness(op)) throw fault(*cause, step, nullptr);
    std::vector<Issued>& issued = wefts_[step.weft.id];
    for (Issued& earlier : issued) follow(earlier, op, step);
    std::erase_if(issued, [](const Issued& one) { return one.lanes == 0; });
    // What it does to uniform registers, it does for all lanes.
    const bool uniform = op.pipe == control::Pipe::kUniform || op.is_uniform_command();
    if (step.lanes != 0)
      issued.push_back({&op, step.pc, uniform ? step.active : step.lanes, control::Flight(op)});
  }

  void resized(unsigned /*pc*/, const exec::WeftSet& /*woken*/) override {
    for (std::vector<Issued>& issued : wefts_) issued.clear();
  }

 private:
  struct Issued {
    const Profile* op;
    unsigned pc;
    LaneMask lanes;  ///< for which it may still be under way
    control::Flight flight;
  };

  /// Stall counts and scoreboards are the whole weft's, but a dependence needs a lane that runs both.
  void follow(Issued& earlier, const Profile& op, const exec::Step& step) const {
    const Profile& first = *earlier.op;
    earlier.flight.wait(op, step.lanes != 0);
    if ((earlier.lanes & (first.changes_guard_of(op) ? step.active : step.lanes)) != 0) {
      if (const auto cause = earlier.flight.weakness(first, op)) throw fault(*cause, step, &earlier);
    }
    earlier.flight.pass(first, op);
    // Whatever would be too early for it is too early for its repetition as well.
    if (&first == &op) earlier.lanes &= ~step.lanes;
    if (earlier.flight.over(first)) earlier.lanes = 0;
  }

  /// With no `earlier`, the instruction is too weak by itself.
  [[nodiscard]] KernelFault fault(const std::string& cause, const exec::Step& step,
                                  const Issued* earlier) const {
    const exec::Program& program = check_.program();
    const auto site = [&](unsigned pc, const std::string& which) {
      return Site{step.weft.id, pc,
                  "issues " + which + ", with " + isa::to_text(program.instructions[pc].control)};
    };
    Finding finding{"weak control bits: " + cause, std::nullopt, site(step.pc, "it"), kRecompute};
    if (earlier != nullptr) {
      finding.earlier = site(earlier->pc, "the first");
      finding.later = site(step.pc, "the second");
      finding.hint = hint_for(*earlier->op, check_.profile_of(step));
    }
    return fault_of(finding, program, cta_);
  }

  WeakBits& check_;
  const exec::Cta& cta_;
  std::vector<std::vector<Issued>> wefts_;
};

std::unique_ptr<exec::Observer> WeakBits::observe(const exec::Machine& /*machine*/, const exec::Cta& cta) {
  return std::make_unique<CtaWatch>(*this, cta);
}

}  // namespace

std::unique_ptr<exec::ObserverFactory> weak_bits_check(const exec::Program& program,
                                                       const control::Code& code) {
  return std::make_unique<WeakBits>(program, code);
}

}  // namespace fiber::check
