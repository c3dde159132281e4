#include "tools/report/slowest_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "models/isa/fasm.hpp"
#include "tools/report/table.hpp"

namespace fiber::report {
namespace {

constexpr std::size_t kLinesShown = 5;

std::string_view mostly(const SlowLine& line) {
  return std::ranges::max(hw::counters_of(line.stalls), {}, &hw::Counter::value).key;
}

std::string place_of(const SlowLine& line) {
  return fmt::format("{}:{}", printable(line.place.file), line.place.line);
}

/// The reason for which a warp waits after that instruction has issued.
std::optional<hw::Stall> block_of(const isa::Statement& statement) {
  const auto has = [&](std::string_view modifier) {
    return std::ranges::count(statement.modifiers, modifier) != 0;
  };
  if (statement.opcode == "BAR" && !has("ARV")) return hw::Stall::kBarrier;
  if (statement.opcode == "WARPGROUP" && has("DEPBAR")) return hw::Stall::kBarrier;
  if (statement.opcode == "DEPBAR" && has("WAIT")) return hw::Stall::kBusyWait;
  if (statement.opcode == "SETFIBERNUM") return hw::Stall::kSetFiberNum;
  if (statement.opcode == "MEMBAR") return hw::Stall::kMembar;
  if (statement.opcode == "NANOSLEEP") return hw::Stall::kSleeping;
  return std::nullopt;
}

}  // namespace

std::vector<hw::StallCounts> stalls_at_their_cause(const isa::KernelText& kernel, const hw::Stats& stats) {
  std::vector<hw::StallCounts> stalls = stats.stalls;
  std::optional<unsigned> last_barrier;
  for (unsigned pc = 1; pc < stalls.size(); ++pc) {
    const auto move = [&](hw::Stall reason, unsigned cause) {
      if (stats.stalls[cause] == hw::StallCounts{}) return;
      const auto index = static_cast<unsigned>(reason);
      stalls[cause][index] += std::exchange(stalls[pc][index], 0);
    };
    const std::optional<hw::Stall> block = block_of(kernel.statements[pc - 1]);
    if (block == hw::Stall::kBarrier) last_barrier = pc - 1;
    if (block && block != hw::Stall::kBarrier) move(*block, pc - 1);
    // Arithmetic may pass a barrier, so its wait can be further on. A wait for products has the same reason.
    if (last_barrier && kernel.statements[pc].opcode != "WARPGROUP") move(hw::Stall::kBarrier, *last_barrier);
  }
  return stalls;
}

SlowestLines slowest_lines(const isa::KernelText& kernel, const std::string& listing, const hw::Stats& stats,
                           SourceFiles& sources) {
  struct Sum {
    SlowLine line;
    unsigned pc = 0;
  };
  std::map<std::tuple<std::string_view, unsigned, unsigned>, Sum> by_place;
  std::uint64_t total = 0;
  const std::vector<hw::StallCounts> by_instruction = stalls_at_their_cause(kernel, stats);
  for (unsigned pc = 0; pc < kernel.statements.size(); ++pc) {
    const hw::StallCounts& stalls = by_instruction[pc];
    const std::uint64_t cycles = std::reduce(stalls.begin(), stalls.end());
    if (cycles == 0) continue;
    const isa::SourceLine& source = kernel.statements[pc].source;
    Sum& sum = by_place[{source.file, source.line, source.line == 0 ? pc : 0}];
    sum.pc = pc;
    std::ranges::transform(sum.line.stalls, stalls, sum.line.stalls.begin(), std::plus());
    sum.line.bank_conflicts += stats.executions[pc].bank_conflicts;
    sum.line.warp_cycles += cycles;
    total += cycles;
  }
  std::vector<const Sum*> sums;
  sums.reserve(by_place.size());
  for (const auto& [place, sum] : by_place) sums.push_back(&sum);
  std::ranges::stable_sort(sums, std::greater(), [](const Sum* sum) { return sum->line.warp_cycles; });
  sums.resize(std::min(sums.size(), kLinesShown));

  SlowestLines slowest;
  for (const Sum* sum : sums) {
    const isa::Statement& statement = kernel.statements[sum->pc];
    SlowLine& line = slowest.lines.emplace_back(sum->line);
    line.in_listing = statement.source.line == 0;
    line.place = line.in_listing ? isa::SourceLine{listing, statement.line} : statement.source;
    line.text = line.in_listing ? isa::to_text(statement) : sources.text_of(statement.source);
    line.share_pct = 100 * static_cast<double>(line.warp_cycles) / static_cast<double>(total);
  }
  slowest.warnings = sources.warnings();
  return slowest;
}

Json json_of(const SlowestLines& slowest) {
  if (slowest.lines.empty()) return {};
  const SlowLine& line = slowest.lines.front();
  return Json()
      .set("file", line.place.file)
      .set("line", line.place.line)
      .set("in_listing", line.in_listing)
      .set("text", line.text)
      .set("warp_cycles", line.warp_cycles)
      .set("share_pct", line.share_pct)
      .set("mostly", mostly(line))
      .set("smem_bank_conflicts", line.bank_conflicts)
      .set("warnings", std::vector<Json>(slowest.warnings.begin(), slowest.warnings.end()));
}

std::string text_of(const SlowestLines& slowest) {
  if (slowest.lines.empty()) return "";
  const SlowLine& first = slowest.lines.front();
  std::string text = fmt::format("\nSlowest line: {}\n", place_of(first));
  Table table("rlll");
  table.add({"share", "mostly", "line", "text"});
  for (const SlowLine& line : slowest.lines) {
    const std::string place = place_of(line);
    table.add({fmt::format("{:.1f}%", line.share_pct), std::string(mostly(line)),
               place.substr(place.rfind('/') + 1), line.text.value_or("")});
  }
  text += table.text();
  for (const std::string& warning : slowest.warnings) text += fmt::format("  {}\n", warning);
  if (std::ranges::all_of(slowest.lines, &SlowLine::in_listing))
    text += "  These are lines of the listing. For those of the source, build with nvcc -lineinfo.\n";
  return text;
}

}  // namespace fiber::report
