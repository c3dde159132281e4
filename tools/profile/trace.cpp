#include "tools/profile/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "hw/fiber/contracts.hpp"
#include "models/isa/fasm.hpp"
#include "tools/report/report.hpp"
#include "tools/report/unit_loads.hpp"

namespace fiber::profile {
namespace {

using report::Json;

enum Group : std::uint8_t { kKernel = 1, kWefts, kFirstSubpartition, kMemory = kFirstSubpartition + 4 };
// The numbers of the first track of each kind.
constexpr unsigned kFaultTrack = 10;
constexpr unsigned kLaneTracks = 100;
constexpr unsigned kCtaTracks = 500;
constexpr unsigned kWeftTracks = 1000;

constexpr Cycle kCounterCycles = 64;
/// A shorter stall is not worth its instruction's text, which the weft's next slice has.
constexpr Cycle kLongStall = 32;

struct Counter {
  std::string_view name;
  std::string_view unit;
  double total = 0;
};

/// Each shows by how much its total grows in a cycle.
std::vector<Counter> counters_of(const hw::Stats& stats, const hw::MemoryUse& memory, bool fiber) {
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  std::vector<Counter> counters{
      {"Instructions", "a cycle", real(stats.warp_instructions)},
      {"Tensor cores", "% busy", 100 * real(stats.tensor_active_cycles) / kSubpartitions},
      {"Shared-memory passes", "a cycle", real(stats.smem_wavefronts)},
      {"Bank conflicts", "a cycle", real(stats.smem_bank_conflicts)},
      {"Bytes from L2", "a cycle", real(stats.l2_to_sm_bytes)},
      {"Bytes to L2", "a cycle", real(stats.sm_to_l2_bytes)},
      {"DRAM", "% asked for", 100 * memory.dram}};
  if (!fiber) return counters;
  counters.push_back({"Remote reads", "a cycle", real(stats.remote_reads)});
  counters.push_back({"Port conflicts", "a cycle", real(stats.port_conflicts)});
  return counters;
}

Track track_of(const Seat& seat) {
  return {kWefts, kWeftTracks + seat.cta_slot * exec::kMaxWefts + seat.weft};
}

std::string metadata_of(const exec::Grid& grid, const config::Config& config) {
  return report::new_report()
      .set("kernel", grid.program.text.name)
      .set("config", config.name)
      .set("clock_mhz", config.chip.clock_mhz)
      .set("time", "a microsecond is a cycle")
      .compact_text();
}

}  // namespace

Trace::Trace(std::ostream& out, const exec::Grid& grid, const config::Config& config, Window window)
    : grid_(grid),
      fiber_(config.fiber.enabled),
      window_(window),
      file_(out, metadata_of(grid, config), window),
      labels_(grid.program.instructions.size()) {
  for (const hw::Counter& stall : hw::counters_of(hw::StallCounts{}))
    reasons_.push_back(json_string(stall.key));
}

void Trace::restart() {
  run_ = std::make_unique<Run>();
  file_.restart();
  name_group(kKernel);
}

const Trace::Label& Trace::label_of(unsigned pc) {
  Label& label = labels_[pc];
  if (!label.name.empty()) return label;
  const isa::Statement& statement = grid_.program.text.statements[pc];
  Json arguments;
  arguments.set("at", fmt::format("{:#x}", pc * isa::kInstructionBytes)).set("sass", isa::to_text(statement));
  if (const auto& [file, line] = statement.source; line != 0)
    arguments.set("source", fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line));
  return label = {json_string(statement.opcode), arguments.compact_text()};
}

const std::string& Trace::interned(std::string_view name) {
  const auto found = names_.find(name);
  return (found != names_.end() ? found : names_.emplace(name, json_string(name)).first)->second;
}

void Trace::name_group(unsigned group) {
  if (!run_->named.insert(group).second) return;
  std::string name = fmt::format("Subpartition {}", group - kFirstSubpartition);
  if (group == kKernel) name = grid_.program.text.name;
  if (group == kWefts) name = "Wefts";
  if (group == kMemory) name = "Memory";
  file_.name_group(group, json_string(name));
}

void Trace::name_track(Track track, const std::string& name) {
  run_->named.insert(track.number);
  name_group(track.group);
  file_.name_track(track, json_string(name));
}

void Trace::spent(const Span& span) {
  if (!file_.shows(span.from, span.to)) return;
  const Track track = track_of(span.seat);
  if (!run_->named.contains(track.number)) {
    const std::string slot = grid_.ctas.count() > 1 ? fmt::format("CTA slot {}, ", span.seat.cta_slot) : "";
    name_track(track,
               fmt::format("{}weft {} (subpartition {})", slot, span.seat.weft, span.seat.subpartition));
  }
  const bool issues = span.reason == hw::Stall::kSelected;
  const bool labelled = issues || span.to - span.from >= kLongStall || span.reason == hw::Stall::kBusyWait ||
                        span.reason == hw::Stall::kBarrier;
  const Label& label = label_of(span.pc);
  file_.slice(track, span.from, span.to, issues ? label.name : reasons_[static_cast<unsigned>(span.reason)],
              labelled ? std::string_view(label.arguments) : "");
}

void Trace::cta_ran(unsigned slot, const exec::Dim3& index, Cycle from, Cycle to) {
  // The next CTA finds every bit empty, and nobody has made it so.
  if (fiber_) run_->sets = {};
  if (!file_.shows(from, to)) return;
  const Track track{kKernel, kCtaTracks + slot};
  if (!run_->named.contains(track.number)) name_track(track, fmt::format("CTA slot {}", slot));
  file_.slice(track, from, to, json_string(fmt::format("CTA ({}, {}, {})", index.x, index.y, index.z)));
}

void Trace::flush(unsigned kind, unsigned subpartition) {
  const Lane& lane = run_->lanes[kind][subpartition];
  if (lane.name == nullptr || !file_.shows(lane.from, lane.to)) return;
  const bool of_the_sm = kind >= static_cast<unsigned>(hw::Unit::kLoadStore) && kind < hw::kUnits;
  const Track track{of_the_sm ? unsigned{kMemory} : kFirstSubpartition + subpartition,
                    kLaneTracks + subpartition * kLaneKinds + kind};
  if (!run_->named.contains(track.number)) {
    std::string name = kind == kSetLane ? "Bitmap sets" : "Port conflicts";
    if (kind < hw::kUnits) name = report::name_of(static_cast<hw::Unit>(kind));
    name_track(track, name);
  }
  file_.slice(track, lane.from, lane.to, *lane.name);
}

// Slices of one track must not overlap. Work that a unit has put first shows behind what it pushed back.
void Trace::occupy(unsigned kind, unsigned subpartition, Cycle from, Cycle cycles, const std::string& name) {
  Lane& lane = run_->lanes[kind][subpartition];
  from = std::max(from, lane.to);
  if (lane.name == nullptr || from != lane.to || *lane.name != name) {
    flush(kind, subpartition);
    lane = {&name, from};
  }
  lane.to = from + cycles;
}

void Trace::used(const hw::Use& use) {
  const auto name = [&]() -> const std::string& {
    if (use.unit == hw::Unit::kCrossbar)
      return interned(fmt::format("from subpartition {}", run_->senders[use.subpartition]));
    return use.pc == hw::Use::kNoInstruction ? interned("line from L2") : label_of(use.pc).name;
  };
  occupy(static_cast<unsigned>(use.unit), use.subpartition, use.from, use.cycles, name());
}

void Trace::requested(const RemoteRequest& request, Cycle now) {
  const unsigned sender = run_->senders[request.receiver] = hw::subpartition_of(request.address);
  if (request.granted) return;
  occupy(kConflictLane, request.receiver, now, 1,
         interned(fmt::format("subpartition {}, bank {}", sender, request.address % kBanksPerSubpartition)));
}

void Trace::set_lands(const Seat& setter, const exec::BusyBits& bits, Cycle issued_at, Cycle now) {
  for_each_bit(bits.mask, [&](unsigned bit) {
    run_->sets[bits.full ? 1 : 0][bits.block * exec::kRegistersPerBlock + bit] = {setter, issued_at};
  });
  occupy(kSetLane, setter.subpartition, now, 1, interned(bits.full ? "full" : "empty"));
}

void Trace::wait_passes(const Seat& waiter, const exec::BusyBits& bits, Cycle now) {
  std::set<std::pair<Cycle, unsigned>> drawn;
  for_each_bit(bits.mask, [&](unsigned bit) {
    const unsigned address = bits.block * exec::kRegistersPerBlock + bit;
    const Set& set = run_->sets[bits.full ? 1 : 0][address];
    if (set.issued_at == kNever || !drawn.emplace(set.issued_at, set.setter.number).second) return;
    file_.arrow(track_of(set.setter), set.issued_at, track_of(waiter), now,
                interned(fmt::format("register {} {}", address, bits.full ? "full" : "empty")));
  });
}

void Trace::sample(const hw::Stats& stats, const hw::MemoryUse& memory, Cycle to) {
  const Cycle from = std::exchange(run_->counted_to, to);
  const std::vector<Counter> counters = counters_of(stats, memory, fiber_);
  run_->totals.resize(counters.size());
  run_->shown.resize(counters.size(), -1);
  for (std::size_t i = 0; i < counters.size(); ++i) {
    const Counter& counter = counters[i];
    const double rate =
        (counter.total - std::exchange(run_->totals[i], counter.total)) / static_cast<double>(to - from);
    if (file_.shows(from, to) && std::exchange(run_->shown[i], rate) != rate)
      file_.counter(kKernel, from, interned(counter.name), interned(counter.unit), rate);
  }
}

void Trace::count(const hw::Stats& stats, const hw::MemoryUse& memory, Cycle now) {
  if (now < run_->counted_to + kCounterCycles) return;
  sample(stats, memory, run_->counted_to + kCounterCycles);
  // Nothing has happened in the cycles that were skipped.
  if (now >= run_->counted_to + kCounterCycles) sample(stats, memory, now - now % kCounterCycles);
}

void Trace::run_ends(const hw::Stats& stats, const hw::MemoryUse& memory, Cycle end) {
  run_->end = end;
  if (end > run_->counted_to) sample(stats, memory, end);
  for (unsigned kind = 0; kind < kLaneKinds; ++kind) {
    for (unsigned subpartition = 0; subpartition < kSubpartitions; ++subpartition) flush(kind, subpartition);
  }
}

std::uint64_t Trace::finish(std::string_view fault) {
  if (!fault.empty() && window_.holds(run_->end - 1)) {
    const Track track{kKernel, kFaultTrack};
    name_track(track, "Fault");
    file_.slice(track, run_->end - 1, run_->end, json_string("fault"),
                Json().set("message", fault).compact_text());
  }
  return file_.finish();
}

}  // namespace fiber::profile
