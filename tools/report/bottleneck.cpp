#include "tools/report/bottleneck.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fiber::report {
namespace {

/// Below this no unit is to blame. Nsight Compute's rule for "latency issues" has the same limit.
constexpr double kSaturatedPct = 60;
/// With fewer live warps on average, the SM is empty for most of the run.
constexpr double kEmptyWarps = 0.5;
/// A cause is worth naming from this share of a unit's cycles.
constexpr double kNotablePct = 5;

struct Wait {
  std::string_view name;
  std::string_view advice;
};

Wait wait_of(hw::Stall reason, const hw::Stats& stats) {
  using enum hw::Stall;
  switch (reason) {
    case kSelected:
    case kNotSelected:
    case kWait: return {"Arithmetic latency", "Run more warps, or give each more independent work."};
    case kShortScoreboard:
      return {"Latency of shared memory or special functions",
              "Start them earlier, avoid bank conflicts, or run more warps."};
    case kLongScoreboard:
      if (stats.busy[static_cast<unsigned>(hw::Unit::kMbarriers)][0] != 0)
        return {"Waits for mbarriers or global memory", "Start sooner what they wait for, or add stages."};
      return {"Latency of global memory", "Keep more loads or copies under way, or run more warps."};
    case kMathPipeThrottle:
      return {"Bursts on one pipe", "Mix the kinds of work, so that warps do not all want one pipe at once."};
    case kMioThrottle:
      return {"Bursts of shared-memory accesses or special functions",
              "Use fewer and wider, or spread them."};
    case kLgThrottle: return {"Bursts of global accesses", "Use fewer and wider, or spread them."};
    case kDispatch: return {"Waits for register ports", "Spread each instruction's sources over both banks."};
    case kBarrier:
      return {"Waits at barriers, or for a warpgroup's products",
              "Even out the work before them, or let more warps fill the wait."};
    case kMembar: return {"Memory fences", "Use fewer, or a narrower scope."};
    case kBranchResolving: return {"Branches", "Unroll loops, and keep a warp's lanes together."};
    case kNoInstruction:
      return {"Waits for instructions", "Warps are starting, jump often, or outrun the instruction caches."};
    case kConstantMiss: return {"Misses in the constant cache", "Read fewer lines of constants."};
    case kDrain: return {"Accesses under way at exit", "Make them earlier, or give each CTA more work."};
    case kGroupMatrix: return {"Waits for the warpgroup", "Let its four warps reach each product together."};
    case kSleeping: return {"NANOSLEEP", "Sleep for less."};
    case kRemoteOperand:
      return {"Latency of remote operands", "Keep more operands in the subpartition that reads them."};
    case kBusyWait: return {"Waits for busy bits", "Speed up the wefts that set them, or add stages."};
    case kSetFiberNum: return {"SETFIBERNUM", "Use fewer and longer phases."};
  }
  return {};
}

/// Where FP64 goes through the tensor cores' port, it may be most of their load.
void name_fp64(UnitLoad& tensor, std::string_view advice, const hw::Stats& stats) {
  const auto& busy = stats.busy[static_cast<unsigned>(hw::Unit::kTensor)];
  if (2 * stats.tensor_active_cycles >= std::reduce(busy.begin(), busy.end())) return;
  tensor.name = "FP64, in the tensor cores' pipe";
  tensor.advice = advice;
}

std::string cause_within(const UnitLoad& unit, const std::vector<UnitLoad>& loads, const hw::Stats& stats) {
  const UnitLoad& ports = *std::ranges::find(loads, "register_ports", &UnitLoad::key);
  if (unit.key == "issue" && ports.mean_pct >= kNotablePct)
    return fmt::format(", {:.0f}% standing still for register ports", ports.mean_pct);
  const double conflicts =
      100 * static_cast<double>(stats.smem_bank_conflicts) / static_cast<double>(stats.cycles);
  if (unit.key == "banks" && conflicts >= kNotablePct)
    return fmt::format(", {:.0f}% with bank conflicts", conflicts);
  return unit.busiest_pct - unit.mean_pct >= kNotablePct ? " where it is busiest" : "";
}

}  // namespace

Bottleneck bottleneck_of(const config::Config& config, const hw::Stats& stats) {
  std::vector<UnitLoad> loads = unit_loads(config, stats);
  name_fp64(*std::ranges::find(loads, "tensor", &UnitLoad::key),
            std::ranges::find(loads, "fp64", &UnitLoad::key)->advice, stats);
  std::ranges::stable_sort(loads, std::greater(), &UnitLoad::busiest_pct);
  const UnitLoad& busiest = loads[0];
  if (busiest.busiest_pct >= kSaturatedPct) {
    return {"unit",
            busiest.key,
            busiest.busiest_pct,
            std::string(busiest.name),
            fmt::format("Busy in {:.0f}% of the cycles{}. Next: {}, {:.0f}%.", busiest.busiest_pct,
                        cause_within(busiest, loads, stats), loads[1].name, loads[1].busiest_pct),
            busiest.advice};
  }

  const std::string idle =
      fmt::format("No unit is saturated (busiest: {}, {:.0f}%).", busiest.name, busiest.busiest_pct);
  hw::StallCounts waits{};
  for (unsigned reason = 0; reason < hw::kStallReasons; ++reason)
    waits[reason] = stats.stalled(static_cast<hw::Stall>(reason));
  const auto warp_cycles = static_cast<double>(std::reduce(waits.begin(), waits.end()));
  const double warps = warp_cycles / static_cast<double>(stats.cycles);
  if (warps < kEmptyWarps) {
    return {"launch",
            "launch",
            100 * (1 - warps),
            "Starting and ending CTAs",
            fmt::format("The SM is empty in at least {:.0f}% of the cycles. {}", 100 * (1 - warps), idle),
            "Give each CTA more work."};
  }
  waits[static_cast<unsigned>(hw::Stall::kSelected)] = waits[static_cast<unsigned>(hw::Stall::kNotSelected)] =
      0;
  const auto longest = std::ranges::max_element(waits);
  const Wait wait = wait_of(static_cast<hw::Stall>(longest - waits.begin()), stats);
  const std::string_view key = std::ranges::max(hw::counters_of(waits), {}, &hw::Counter::value).key;
  const double share = 100 * static_cast<double>(*longest) / warp_cycles;
  return {"wait",
          key,
          share,
          std::string(wait.name),
          fmt::format("{:.0f}% of warp-cycles are {}, with {:.1f} warps live. {}", share, key, warps, idle),
          wait.advice};
}

Json json_of(const Bottleneck& bottleneck) {
  return Json()
      .set("kind", bottleneck.kind)
      .set("key", bottleneck.key)
      .set("share_pct", bottleneck.share_pct)
      .set("name", bottleneck.name)
      .set("evidence", bottleneck.evidence)
      .set("advice", bottleneck.advice);
}

std::string text_of(const Bottleneck& bottleneck) {
  return fmt::format("\nBottleneck: {}\n  {}\n  {}\n", bottleneck.name, bottleneck.evidence,
                     bottleneck.advice);
}

}  // namespace fiber::report
