#include "models/check/flags.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "models/exec/mbarrier.hpp"

namespace fiber::check {
namespace {

using control::Access;
using control::Profile;
using isa::OpClass;

constexpr unsigned kWordBytes = 4;
constexpr unsigned kMostFlagBytes = 8;
/// The most instructions from a load to the branch that it decides, and in a spin loop.
constexpr unsigned kMostToBranch = 48;
constexpr unsigned kMostInLoop = 256;

class Registers {
 public:
  void add(const Access& access) {
    for (unsigned i = 0; i < access.width; ++i) members_.emplace(access.file, access.index + i);
  }
  /// Those that the instruction writes, or those that it reads.
  void add(const Profile& op, bool written) {
    for (const Access& access : op.accesses) {
      if (access.written == written) add(access);
    }
  }
  void remove_results_of(const Profile& op) {
    if (!op.guard)
      std::erase_if(members_, [&](const auto& member) { return op.writes({member.first, member.second}); });
  }
  [[nodiscard]] bool meets(const Profile& op, bool written) const {
    return std::ranges::any_of(op.accesses, [&](const Access& access) {
      return access.written == written && std::ranges::any_of(members_, [&](const auto& member) {
               return access.overlaps({member.first, member.second});
             });
    });
  }

 private:
  std::set<std::pair<control::File, unsigned>> members_;
};

const isa::Operand* address_of(const Profile& op) {
  const auto operands = op.decoded->operands();
  const auto address = std::ranges::find(operands, isa::OperandKind::kAddress, &isa::Operand::kind);
  return address == operands.end() ? nullptr : &*address;
}

/// The first branch down the code that depends on the instruction's result.
std::optional<unsigned> branch_decided_by(const control::Code& code, unsigned pc) {
  Registers dependent;
  dependent.add(code.profiles[pc], true);
  for (unsigned count = 0; count < kMostToBranch && !code.successors[pc].empty(); ++count) {
    pc = std::ranges::count(code.successors[pc], pc + 1) != 0 ? pc + 1 : code.successors[pc].front();
    const Profile& op = code.profiles[pc];
    if (!dependent.meets(op, false)) {
      dependent.remove_results_of(op);
    } else if (op.op_class == OpClass::kBranch) {
      return pc;
    } else {
      dependent.add(op, true);
    }
  }
  return std::nullopt;
}

/// The shortest way from `start` back to the instruction that passes no other kind of synchronisation, last
/// first.
std::vector<unsigned> way_back(const control::Code& code, unsigned start, unsigned pc) {
  std::map<unsigned, unsigned> came_from;
  std::vector<unsigned> reached{start};
  for (std::size_t i = 0; i < reached.size() && i < kMostInLoop && !came_from.contains(pc); ++i) {
    for (const unsigned next : code.successors[reached[i]]) {
      const OpClass op_class = code.profiles[next].op_class;
      const bool synchronises = op_class == OpClass::kBarrier || op_class == OpClass::kBitWait ||
                                op_class == OpClass::kBitSet || op_class == OpClass::kSetFiberNum ||
                                op_class == OpClass::kMbarrier;
      if (!synchronises && came_from.emplace(next, reached[i]).second) reached.push_back(next);
    }
  }
  if (!came_from.contains(pc)) return {};
  std::vector<unsigned> loop{came_from[pc]};
  while (loop.back() != start) loop.push_back(came_from[loop.back()]);
  return loop;
}

/// Whether its innermost loop has that branch, and keeps its address.
bool spins_on(const control::Code& code, unsigned pc, unsigned branch) {
  const Profile& load = code.profiles[pc];
  const auto slot = address_of(load) - load.decoded->operands().data();
  Registers needed;
  for (const Access& access : load.accesses) {
    if (!access.written &&
        (access.file == control::File::kUniform || (access.is_vector() && access.operand == slot)))
      needed.add(access);
  }
  const std::vector<unsigned> loop = way_back(code, pc, pc);
  for (const unsigned at : loop) {
    const Profile& op = code.profiles[at];
    if (!needed.meets(op, true)) continue;
    needed.remove_results_of(op);
    needed.add(op, false);
  }
  return std::ranges::count(loop, branch) != 0 &&
         std::ranges::none_of(loop, [&](unsigned at) { return needed.meets(code.profiles[at], true); });
}

bool has_modifier(const isa::Statement& text, std::string_view word) {
  return std::ranges::count(text.modifiers, word) != 0;
}

template <class Visit>
void for_each_word(const exec::MemoryAccess& access, Visit visit) {
  std::optional<std::uint64_t> previous;
  for_each_bit(access.lanes, [&](unsigned lane) {
    const std::uint64_t address = access.address[lane];
    if (std::exchange(previous, address) == address) return;
    for (unsigned offset = 0; offset < access.bytes; offset += kWordBytes)
      visit((address + offset) / kWordBytes * kWordBytes);
  });
}

}  // namespace

std::vector<FlagRole> flag_roles(const exec::Program& program, const control::Code& code) {
  std::vector<FlagRole> roles(code.size());
  std::vector<unsigned> tests;
  std::vector<unsigned> spins;
  bool synchronises = false;
  for (unsigned pc = 0; pc < code.size(); ++pc) {
    const Profile& op = code.profiles[pc];
    const isa::Statement& text = program.text.statements[pc];
    const bool atomic = op.op_class == OpClass::kAtomic;
    // ptxas makes an atomic that shared memory lacks from a loop round a .CAST, which is no lock.
    if (atomic && has_modifier(text, "CAST")) continue;
    const bool arrives = atomic && has_modifier(text, "ARRIVE");
    const bool returns = op.written != 0 && !arrives && (atomic || op.op_class == OpClass::kLoad);
    const std::optional<unsigned> branch = returns ? branch_decided_by(code, pc) : std::nullopt;
    const bool decides = branch.has_value();
    if (branch) (spins_on(code, pc, *branch) ? spins : tests).push_back(pc);
    const bool strong = atomic || has_modifier(text, "STRONG");
    roles[pc] = {decides || (returns && strong), atomic || op.op_class == OpClass::kStore, strong, arrives};
    synchronises |= arrives || text.opcode == "ARRIVES" || op.op_class == OpClass::kFence;
  }
  if (!synchronises && spins.empty()) return std::vector<FlagRole>(code.size());
  for (const unsigned spin : spins) {
    roles[spin].polls = true;
    // A compiler often moves the first try of a spin loop in front of it.
    for (const unsigned test : tests) {
      roles[test].polls |= test < spin && spin - test <= kMostToBranch &&
                           address_of(code.profiles[test])->value == address_of(code.profiles[spin])->value;
    }
  }
  return roles;
}

// Shared memory serves a weft's accesses in order, so a flag there needs no fence.
void FlagOrder::access(unsigned weft, const FlagRole& role, const exec::MemoryAccess& access) {
  const bool shared = access.space == exec::Space::kShared;
  if (access.space == exec::Space::kLocal || access.bytes > kMostFlagBytes || !(shared || role.strong))
    return;
  if (role.acquires) {
    for_each_word(access, [&](std::uint64_t word) {
      if (const auto flag = words_.find(word); flag != words_.end()) clocks_.of(weft).join(flag->second);
    });
  }
  if (!role.releases) return;
  Clock done;
  if (shared) clocks_.release(weft, done);
  for_each_word(access, [&](std::uint64_t word) { words_[word].join(shared ? done : fenced_[weft]); });
}

void FlagOrder::arrive_after(unsigned weft, Stamp copies, const exec::AsyncCopy& arrival) {
  Clock done;
  clocks_.release(weft, done);
  done.join(copies);
  const std::uint32_t mbarrier = arrival.destination[std::countr_zero(arrival.lanes)];
  for (unsigned offset = 0; offset < exec::kMbarrierBytes; offset += kWordBytes)
    words_[mbarrier + offset].join(done);
}

}  // namespace fiber::check
