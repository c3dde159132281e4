#include "tools/report/instruction_stalls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "models/isa/fasm.hpp"
#include "tools/report/table.hpp"

namespace fiber::report {
namespace {

constexpr std::size_t kInstructionsShown = 8;

std::uint64_t total_of(const hw::StallCounts& counts) { return std::reduce(counts.begin(), counts.end()); }

/// Without the cycles in which the instruction issued.
hw::StallCounts waits_of(hw::StallCounts counts) {
  counts[static_cast<unsigned>(hw::Stall::kSelected)] = 0;
  return counts;
}

}  // namespace

Json json_of(const hw::StallCounts& stalls) {
  Json json;
  for (const hw::Counter& stall : hw::counters_of(stalls)) {
    if (stall.value != 0) json.set(stall.key, stall.value);
  }
  return json;
}

Json instruction_stalls_json(const isa::KernelText& kernel, const hw::Stats& stats,
                             const LiveRegisters& live) {
  std::vector<Json> entries;
  for (unsigned pc = 0; pc < kernel.statements.size(); ++pc) {
    if (total_of(stats.stalls[pc]) == 0) continue;
    const isa::Statement& statement = kernel.statements[pc];
    Json& entry = entries.emplace_back();
    entry.set("offset", pc * isa::kInstructionBytes).set("line", statement.line);
    entry.set("text", isa::to_text(statement));
    if (statement.source.line != 0)
      entry.set("source", fmt::format("{}:{}", statement.source.file, statement.source.line));
    if (pc < live.size() && live[pc]) entry.set("live_registers", live[pc]);
    const hw::Executions& ran = stats.executions[pc];
    if (ran.bank_conflicts != 0) entry.set("smem_bank_conflicts", ran.bank_conflicts);
    if (ran.port_cycles != 0) entry.set("register_port_cycles", ran.port_cycles);
    entry.set("stalls", json_of(stats.stalls[pc]));
  }
  return entries;
}

std::string live_registers_text(const hw::Stats& stats, const LiveRegisters& live) {
  double issued = 0;
  double sum = 0;
  unsigned most = 0;
  for (unsigned pc = 0; pc < live.size(); ++pc) {
    const std::optional<unsigned> count = live[pc];
    const auto times = static_cast<double>(stats.stalls[pc][static_cast<unsigned>(hw::Stall::kSelected)]);
    if (!count || times == 0) continue;
    issued += times;
    sum += times * *count;
    most = std::max(most, *count);
  }
  if (issued == 0) return "";
  return fmt::format("\n  A warp that issues has {:.0f} live registers on average, and at most {}.\n",
                     sum / issued, most);
}

std::string instruction_stalls_text(const isa::KernelText& kernel, const hw::Stats& stats) {
  std::vector<std::pair<std::uint64_t, unsigned>> waits;
  double total = 0;
  for (unsigned pc = 0; pc < kernel.statements.size(); ++pc) {
    total += static_cast<double>(total_of(stats.stalls[pc]));
    if (const std::uint64_t cycles = total_of(waits_of(stats.stalls[pc]))) waits.emplace_back(cycles, pc);
  }
  std::ranges::stable_sort(waits, std::greater(), [](const auto& wait) { return wait.first; });
  waits.resize(std::min(waits.size(), kInstructionsShown));
  Table table("rrlrl");
  table.add({"warp-cycles", "share", "mostly", "line", "instruction"});
  for (const auto& [cycles, pc] : waits) {
    const hw::Counter reason =
        std::ranges::max(hw::counters_of(waits_of(stats.stalls[pc])), {}, &hw::Counter::value);
    table.add({grouped(cycles), fmt::format("{:.1f}%", 100 * static_cast<double>(cycles) / total),
               std::string(reason.key), std::to_string(kernel.statements[pc].line),
               isa::to_text(kernel.statements[pc])});
  }
  return "\nThe instructions that waited longest to issue\n" + table.text();
}

}  // namespace fiber::report
