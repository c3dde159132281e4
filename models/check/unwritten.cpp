// ptxas reads unwritten registers wherever the result does not depend on them, or is never used. So an
// instruction that reads one is run again with other garbage, and a result is tainted where it then differs.
#include "models/check/unwritten.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "models/check/definedness.hpp"
#include "models/check/finding.hpp"
#include "models/check/uses.hpp"
#include "models/exec/context.hpp"

namespace fiber::check {
namespace {

using control::File;

/// One register of an operand.
struct Word {
  Name name;
  const control::Access* operand = nullptr;
};

struct Words {
  explicit Words(const control::Profile& op) : computes(only_computes(op)) {
    // The registers of a WARPGROUP.ARRIVE are those of the products that follow it.
    if (op.never_runs || op.op_class == isa::OpClass::kGroupArrive) return;
    for (const control::Access& access : op.accesses) {
      if (access.file == File::kConvergenceBarrier) continue;
      for (unsigned i = 0; i < access.width; ++i)
        (access.written ? results : sources).push_back({{access.file, access.index + i}, &access});
    }
  }

  bool computes;
  std::vector<Word> sources;
  std::vector<Word> results;
};

std::string text_of(Name name) {
  constexpr std::array kPrefixes{"R", "UR", "P", "UP", "V"};
  return fmt::format("{}{}", kPrefixes[static_cast<unsigned>(name.file)], name.index);
}

LaneMask differences(const Lanes& a, const Lanes& b, std::uint32_t bits = ~0U) {
  return lanes_where([&](unsigned lane) { return ((a[lane] ^ b[lane]) & bits) != 0; });
}

class Unwritten : public exec::Observer {
 public:
  Unwritten(const exec::Program& program, const std::vector<Words>& code, const exec::Machine& machine,
            const exec::Cta& cta)
      : program_(program), code_(code), machine_(machine), cta_(cta), state_(machine, cta) {}

  // Before the instruction runs, since garbage in an address would make it fault with a vaguer message.
  void issuing(const exec::Step& step) override {
    const Words& words = code_[step.pc];
    // The machine refuses these operands, and says why.
    if (!step.weft.has_window && uses_file(words, File::kVector)) return;
    if (!step.weft.has_view && uses_file(words, File::kShared)) return;
    const LaneMask read = step.instruction.op_class == isa::OpClass::kShuffle ? kAllLanes : step.lanes;
    bool suspect = false;
    for (const Word& source : words.sources) {
      if ((state_.suspect(step.weft, source.name) & (source.operand->guards ? step.active : read)) == 0)
        continue;
      if (source.name.file == File::kShared) require_written(step, source);
      if (!words.computes) require_no_effect(step, source);
      suspect = true;
    }
    if (suspect && words.computes) return propagate(step, words);
    if (step.lanes == 0) return;
    for (const Word& result : words.results) state_.define(step.weft, result.name, step.lanes);
  }

  void executed(const exec::Step& step, const exec::Effects& /*effects*/) override {
    if (step.instruction.op_class == isa::OpClass::kSetMaxReg)
      state_.forget(step.weft, {File::kVector, machine_.registers_held(step.weft)});
  }

  void resized(unsigned /*pc*/, const exec::WeftSet& woken) override {
    resized_ = true;
    state_.end_phase();
    for (const exec::Weft& weft : cta_.wefts) {
      if (weft.live) state_.forget(weft, {File::kUniform});
      if (!woken[weft.id]) continue;
      state_.forget(weft, {File::kPredicate});
      state_.forget(weft, {File::kUniformPredicate});
    }
  }

 private:
  static bool uses_file(const Words& words, File file) {
    const auto is_in_it = [=](const Word& word) { return word.name.file == file; };
    return std::ranges::any_of(words.sources, is_in_it) || std::ranges::any_of(words.results, is_in_it);
  }

  void require_written(const exec::Step& step, const Word& source) const {
    if (step.lanes == 0 || (step.lanes & ~state_.unwritten(step.weft, source.name)) != 0) return;
    throw fault_of(
        {fmt::format("unwritten register {}", address_of(step.weft, source.name)),
         std::nullopt,
         {step.weft.id, step.pc,
          fmt::format("reads it as {}, and no weft has written it", text_of(source.name))},
         "if another weft is to write it, a wait for its full bit or a barrier is missing; otherwise the "
         "index or the view is wrong"},
        program_, cta_);
  }

  void require_no_effect(const exec::Step& step, const Word& source) const {
    const Use use = use_of(step, program_.text.statements[step.pc], *source.operand);
    const Lanes actual = value_of(machine_, step.weft, source.name);
    LaneMask lanes = 0;
    for (unsigned world = 0; world < kOtherWorlds; ++world)
      lanes |= use.lanes & differences(actual, state_.value_in(world, step.weft, source.name), use.bits);
    if (lanes != 0) report(step, state_.source_of(step, source.name, lanes), use.role, lanes);
  }

  [[noreturn]] void report(const exec::Step& step, const FirstRead& read, std::string_view role,
                           LaneMask lanes) const {
    const std::string reads =
        read.left_by ? fmt::format("reads it, and it holds what weft {} left there", *read.left_by)
                     : "reads it, and nothing has written it";
    const std::string where = lanes == kAllLanes ? "" : fmt::format(", in lanes {:#010x}", lanes);
    Finding finding{"unwritten register " + text_of(read.name),
                    Site{read.weft, read.pc, reads},
                    {step.weft.id, step.pc, fmt::format("uses what depends on it {}{}", role, where)},
                    hint_for(read)};
    if (read.weft == step.weft.id && read.pc == step.pc) {
      finding.earlier.reset();
      finding.later.action = fmt::format("{}; it is used {}{}", reads, role, where);
    }
    throw fault_of(finding, program_, cta_);
  }

  [[nodiscard]] const char* hint_for(const FirstRead& read) const {
    if (read.left_by)
      return "the windows have moved since; to pass a value to another weft, name it as a V register";
    if (!resized_ || read.name.file == File::kShared)
      return "give the variable a value on every path, and in every lane";
    if (read.name.file == File::kUniform) return "no uniform register keeps its value across SETFIBERNUM";
    return "give the variable a value on every path; a weft that SETFIBERNUM wakes starts with none";
  }

  /// The results in one of the other worlds, or with none in this one. False if the instruction faults.
  bool run(const exec::Step& step, const Words& words, std::optional<unsigned> world) {
    if (!trial_) trial_ = std::make_unique<Trial>(machine_);
    trial_->begin(step);
    for (const auto* list : {&words.sources, &words.results}) {
      for (const Word& word : *list) {
        trial_->set(word.name, world ? state_.value_in(*world, step.weft, word.name)
                                     : value_of(machine_, step.weft, word.name));
      }
    }
    return trial_->run(step);
  }

  /// The read to blame for those lanes of a result.
  [[nodiscard]] FirstRead blame(const exec::Step& step, const Words& words, LaneMask lanes) const {
    for (const LaneMask wanted : {lanes, kAllLanes}) {
      for (const Word& source : words.sources) {
        if ((state_.suspect(step.weft, source.name) & wanted) != 0)
          return state_.source_of(step, source.name, wanted);
      }
    }
    return {};
  }

  void propagate(const exec::Step& step, const Words& words) {
    if (!run(step, words, std::nullopt)) return;
    actual_.clear();
    for (const Word& result : words.results) actual_.push_back(trial_->get(result.name));
    taints_.assign(words.results.size(), {});
    for (unsigned world = 0; world < kOtherWorlds; ++world) {
      if (!run(step, words, world))
        report(step, blame(step, words, step.active), "as an operand", step.active);
      for (std::size_t i = 0; i < taints_.size(); ++i) {
        taints_[i].others[world] = trial_->get(words.results[i].name);
        taints_[i].lanes |= differences(actual_[i], taints_[i].others[world]);
      }
    }
    for (std::size_t i = 0; i < taints_.size(); ++i) {
      const Name name = words.results[i].name;
      const bool uniform = name.file == File::kUniform || name.file == File::kUniformPredicate;
      const LaneMask written = uniform && step.lanes != 0 ? kAllLanes : step.lanes;
      // Lanes that this run leaves unwritten stay so.
      taints_[i].lanes &= written | ~state_.unwritten(step.weft, name);
      taints_[i].source = blame(step, words, taints_[i].lanes);
    }
    for (std::size_t i = 0; i < taints_.size(); ++i) {
      if (step.lanes != 0) state_.define(step.weft, words.results[i].name, step.lanes);
      state_.taint(step.weft, words.results[i].name, taints_[i]);
    }
  }

  const exec::Program& program_;
  const std::vector<Words>& code_;
  const exec::Machine& machine_;
  const exec::Cta& cta_;
  Definedness state_;
  bool resized_ = false;
  std::unique_ptr<Trial> trial_;  ///< it is large, and many kernels never need it
  std::vector<Lanes> actual_;
  std::vector<Taint> taints_;
};

class UnwrittenCheck : public exec::ObserverFactory {
 public:
  UnwrittenCheck(const exec::Program& program, const control::Code& code)
      : program_(program), code_(code.profiles.begin(), code.profiles.end()) {}

  std::unique_ptr<exec::Observer> observe(const exec::Machine& machine, const exec::Cta& cta) override {
    return std::make_unique<Unwritten>(program_, code_, machine, cta);
  }

 private:
  const exec::Program& program_;
  std::vector<Words> code_;
};

}  // namespace

std::unique_ptr<exec::ObserverFactory> unwritten_check(const exec::Program& program,
                                                       const control::Code& code) {
  return std::make_unique<UnwrittenCheck>(program, code);
}

}  // namespace fiber::check
