#include <algorithm>
#include <map>

#include "tools/compiler/lighten.hpp"
#include "tools/compiler/liveness.hpp"

namespace fiber::compiler {
namespace {

/// Instructions keep their order within each of these.
enum class Chain : std::uint8_t { kGlobal, kShared, kShuffles };

std::vector<Chain> chains_of(const Op& op) {
  if (op.repeatable() || (op.opcode() == "LDG" && op.has("CONSTANT"))) return {};
  if (!op.names_pool()) {
    if (op.opcode() == "LDG" || op.opcode() == "STG") return {Chain::kGlobal};
    if (op.opcode() == "LDS" || op.opcode() == "STS" || op.opcode() == "LDSM") return {Chain::kShared};
    if (op.opcode() == "SHFL") return {Chain::kShuffles};
  }
  return {Chain::kGlobal, Chain::kShared, Chain::kShuffles};
}

/// Nothing passes a change in the weft's active lanes, or the end of the block.
bool is_wall(const Op& op) { return op.op_class() == isa::OpClass::kBranch || ends_block(op); }

/// For each instruction, earlier ones that it must stay behind.
std::vector<std::vector<unsigned>> dependences_of(const std::vector<Op>& ops) {
  std::vector<std::vector<unsigned>> earlier(ops.size());
  std::map<Register, std::vector<unsigned>> users;  // the last writer, and the readers since
  std::map<Register, unsigned> writers;
  std::map<Chain, unsigned> chain_ends;
  std::optional<unsigned> wall;
  for (unsigned i = 0; i < ops.size(); ++i) {
    if (wall) earlier[i].push_back(*wall);
    for (unsigned j = wall.value_or(0); is_wall(ops[i]) && j < i; ++j) earlier[i].push_back(j);
    if (is_wall(ops[i])) wall = i;
    for (const Chain chain : chains_of(ops[i])) {
      if (chain_ends.contains(chain)) earlier[i].push_back(chain_ends[chain]);
      chain_ends[chain] = i;
    }
    for (const Register reg : ops[i].reads()) {
      if (writers.contains(reg)) earlier[i].push_back(writers[reg]);
      users[reg].push_back(i);
    }
    for (const Register reg : ops[i].writes()) {
      std::ranges::copy_if(users[reg], std::back_inserter(earlier[i]),
                           [&](unsigned user) { return user != i; });
      users[reg] = {i};
      writers[reg] = i;
    }
  }
  return earlier;
}

/// Builds a block from its end. It keeps ptxas's order while there are registers to spare, and otherwise
/// takes what frees most, or else what the last choice needs.
class PressureScheduler {
 public:
  PressureScheduler(const Function& function, const std::vector<Op>& ops, BitSet live)
      : function_(function),
        ops_(ops),
        earlier_(dependences_of(ops)),
        waiting_(ops.size()),
        live_(std::move(live)) {
    for (const std::vector<unsigned>& some : earlier_) {
      for (const unsigned i : some) ++waiting_[i];
    }
    for (unsigned i = 0; i < ops.size(); ++i) {
      if (waiting_[i] == 0) ready_.push_back(i);
    }
    for (const Register reg : live_.members()) pressure_ += function.file_of(reg) == File::kVector ? 1 : 0;
  }

  std::vector<Op> run(int limit) {
    std::vector<Op> order;
    while (!ready_.empty()) {
      const unsigned i = choose(limit);
      pressure_ += growth_of(ops_[i]);
      step_back(ops_[i], live_);
      order.push_back(ops_[i]);
      std::erase(ready_, i);
      for (const unsigned before : earlier_[i]) {
        if (--waiting_[before] == 0) ready_.push_back(before);
      }
    }
    std::ranges::reverse(order);
    return order;
  }

 private:
  [[nodiscard]] int growth_of(const Op& op) const {
    int growth = 0;
    for (const Register reg : op.writes()) {
      if (op.kills() && is_vector(reg) && live_.contains(reg) && !op.reads(reg)) --growth;
    }
    for (auto reg = op.reads().begin(); reg != op.reads().end(); ++reg) {
      if (is_vector(*reg) && !live_.contains(*reg) && std::find(op.reads().begin(), reg, *reg) == reg)
        ++growth;
    }
    return growth;
  }

  [[nodiscard]] bool is_vector(Register reg) const { return function_.file_of(reg) == File::kVector; }

  [[nodiscard]] unsigned choose(int limit) const {
    // Predicates and uniform registers are scarce too, so their producers stay close to their users.
    const auto is_scalar = [&](unsigned i) {
      return !ops_[i].writes().empty() && growth_of(ops_[i]) <= 0 &&
             std::ranges::none_of(ops_[i].writes(), [&](Register reg) { return is_vector(reg); });
    };
    if (const auto scalar = std::ranges::find_if(ready_, is_scalar); scalar != ready_.end()) return *scalar;
    const unsigned latest = std::ranges::max(ready_);
    if (pressure_ + growth_of(ops_[latest]) <= limit) return latest;
    return *std::min_element(ready_.rbegin(), ready_.rend(), [&](unsigned a, unsigned b) {
      return std::min(growth_of(ops_[a]), 1) < std::min(growth_of(ops_[b]), 1);
    });
  }

  const Function& function_;
  const std::vector<Op>& ops_;
  std::vector<std::vector<unsigned>> earlier_;
  std::vector<unsigned> waiting_;  ///< for so many later instructions
  std::vector<unsigned> ready_;    ///< in the order that they became so
  BitSet live_;
  int pressure_ = 0;
};

}  // namespace

void schedule_for_pressure(Function& function, const BitSet& blocks, unsigned registers) {
  const Liveness liveness(function);
  for (const unsigned b : blocks.members()) {
    std::vector<Op>& ops = function.blocks[b].ops;
    if (std::ranges::any_of(ops, [](const Op& op) { return exec::is_hopper_async(op.op_class()); })) continue;
    const std::vector<Op> original = ops;
    unsigned pressure = pressure_of(function, ops, liveness.out[b]);
    for (const unsigned limit : {registers, registers * 3 / 4, registers / 2, 0U}) {
      if (pressure <= registers) break;
      std::vector<Op> order =
          PressureScheduler(function, original, liveness.out[b]).run(static_cast<int>(limit));
      if (const unsigned less = pressure_of(function, order, liveness.out[b]); less < pressure) {
        pressure = less;
        ops = std::move(order);
      }
    }
  }
}

}  // namespace fiber::compiler
