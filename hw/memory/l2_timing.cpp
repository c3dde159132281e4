#include "hw/memory/l2_timing.hpp"

#include <algorithm>
#include <cmath>

#include "hw/bits.hpp"
#include "models/base/split_mix.hpp"

namespace fiber::hw {
namespace {

// The card's address map, as far as latencies show it. Each KiB has its even pairs of lines in one slice, and
// its odd pairs in another.
constexpr unsigned kLinesPerPair = 2;
constexpr unsigned kLinesPerGroup = 8;
constexpr unsigned kBytesPerSlice = kLinesPerGroup * kLineBytes / 2;
constexpr unsigned kLinesPerPartition = 32;
/// In smaller grids no two CTAs go to a pair of SMs.
constexpr double kUnpairedSms = 4;

enum class Draw : std::uint8_t { kSlice, kPartition, kMiss, kDramLatency };

/// A number in [0, 1) that depends only on its arguments.
double scatter(std::uint64_t key, Draw draw) {
  const std::uint64_t z = split_mix_64(0, key * 4 + static_cast<unsigned>(draw));
  return static_cast<double>(z >> 32U) * 0x1p-32;
}

bool is_far(std::uint64_t line) { return scatter(line / kLinesPerPartition, Draw::kPartition) < 0.5; }

}  // namespace

L2Timing::L2Timing(const config::Config& config, const GridLoad& load)
    : params_(config.l2),
      dram_params_(config.dram),
      sms_(load.sms),
      others_(1 - 1 / load.sms),
      cycles_per_ns_(config.chip.clock_mhz / 1000.0),
      cycles_per_clock_(static_cast<double>(config.chip.clock_mhz) / params_.clock_mhz),
      read_bytes_per_cycle_(sms_ > kUnpairedSms
                                ? std::min(params_.read_bytes_per_cycle, params_.pair_bytes_per_cycle / 2)
                                : params_.read_bytes_per_cycle),
      contents_(params_, load),
      slices_(params_.slices) {
  for (std::size_t i = 0; i < slices_.size(); ++i) {
    const double distance = (static_cast<double>(i) + 0.5) / params_.slices - 0.5;
    slices_[i].latency =
        std::max(1.0, params_.latency + params_.grid_cycles * others_ + params_.latency_spread * distance);
  }
}

double L2Timing::request_link_cycles(const Request& request) const {
  if (!request.write) return 0;
  const bool atomic = request.atomic.update != exec::Update::kNone;
  unsigned sectors = count_bits(request.wanted.sectors);
  if (request.atomic.update == exec::Update::kCompare) sectors *= 2;
  if (request.atomic.one_lane) sectors = 0;  // its operands travel in the mask's place
  return sectors * kSectorBytes / params_.write_bytes_per_cycle +
         (request.partial || atomic ? params_.byte_mask_cycles : 0);
}

// All SMs' requests for a small buffer meet in the few slices that it falls in.
double L2Timing::slices_holding(const GridLoad::Use& use) const {
  const double slices = params_.slices;
  const double pieces = std::ceil(use.footprint / kBytesPerSlice);
  if (pieces == 0 || pieces > 16 * slices) return slices;
  return slices * (1 - std::exp(-pieces / slices));
}

double L2Timing::serve_at_slices(double now, double cycles) {
  use_.slices += cycles;
  return all_slices_.serve(now, cycles);
}

double L2Timing::read_slices(const Request& request, const GridLoad::Use& use, double now) {
  // Only those sharers that happen to be close to one another are served together.
  const unsigned bytes = count_bits(request.wanted.sectors) * kSectorBytes;
  const double served = bytes == kSectorBytes ? 1 : std::min(params_.multicast, std::sqrt(use.together));
  const double clocks = std::max(1.0, bytes / params_.slice_bytes_per_clock);
  const double wait = serve_at_slices(now, clocks * cycles_per_clock_ * sms_ / served / slices_holding(use));
  return std::max(wait, all_slices_.chance_wait(params_.queueing_clocks * cycles_per_clock_ * others_));
}

double L2Timing::write_slices(const Request& request, const GridLoad::Use& use, Slice& slice, double now) {
  const exec::Update update = request.atomic.update;
  double clocks = request.partial ? params_.partial_write_clocks : 1;
  if (update != exec::Update::kNone) clocks = params_.atomic_clocks;
  clocks *= count_bits(request.wanted.sectors);

  const double turn = std::max(now, slice.free_at);
  double start = turn;
  if (update == exec::Update::kFloat) {
    const LineSectors& last = slice.last_update;
    if (last.line == request.wanted.line && (last.sectors & request.wanted.sectors) != 0) {
      start = std::max(start, slice.update_done);
      if (use.footprint == kLineBytes) clocks = std::max(clocks, params_.float_atomic_clocks);
    }
    slice.last_update = request.wanted;
    slice.update_done = start + params_.float_atomic_clocks * cycles_per_clock_;
  }
  slice.free_at = start + clocks * cycles_per_clock_;
  slice.busy += slice.free_at - turn;
  use_.busiest_slice = std::max(use_.busiest_slice, slice.busy);

  return std::max(start - now, serve_at_slices(now, clocks * cycles_per_clock_ * sms_ / slices_holding(use)));
}

double L2Timing::use_dram(const Request& request, double share, double now) {
  const unsigned bytes =
      std::max(count_bits(request.wanted.sectors) * kSectorBytes, dram_params_.least_bytes);
  const double ns = bytes * 100 / (dram_params_.gb_per_s * dram_params_.efficiency_pct);
  dram_bytes_ += share * bytes;
  const double turnaround = 1 + contents_.mix() * dram_params_.turnaround_pct / 100;
  const double cycles = share * sms_ * ns * cycles_per_ns_ * turnaround;
  use_.dram += cycles;
  return dram_.serve(now, cycles);
}

double L2Timing::dram_chance_wait() const {
  const double ns = std::lerp(dram_params_.queueing_ns, dram_params_.mixed_queueing_ns, contents_.mix());
  return dram_.chance_wait(ns * cycles_per_ns_ * others_);
}

double L2Timing::dram_latency(std::uint64_t line) const {
  const double tail = -std::log(1 - scatter(line / kLinesPerPair, Draw::kDramLatency)) - 1;
  const double ns = dram_params_.latency_ns + dram_params_.tail_ns * tail;
  return std::max(0.0, ns * cycles_per_ns_ + params_.far_cycles * (is_far(line) ? 0.5 : -0.5));
}

L2Timing::Timing L2Timing::time(const Request& request, double arrival) {
  const std::uint64_t line = request.wanted.line;
  const bool atomic = request.atomic.update != exec::Update::kNone;
  // A store's data goes through L1's banks first, and a later load cannot pass it.
  const double reaches_link = arrival + (request.write && !atomic ? params_.store_delay : 0);
  const double request_cycles = request_link_cycles(request);
  use_.write_link += request_cycles;
  const double sent = request_link_free_ = std::max(reaches_link, request_link_free_) + request_cycles;
  const auto accepted = [&] {
    return std::max(arrival, request_link_free_ - (atomic ? 0 : params_.store_delay));
  };
  const double place = scatter(line / kLinesPerGroup * 2 + line / kLinesPerPair % 2, Draw::kSlice);
  Slice& slice = slices_[static_cast<std::size_t>(place * params_.slices)];
  using enum L2Contents::Kind;
  const L2Contents::Kind writes = atomic || request.partial ? kUpdate : kWrite;
  const L2Contents::Outcome found = contents_.touch(request.wanted, request.write ? writes : kRead);
  const double dram_share = found.fetched + found.written_back;

  double wait =
      request.write ? write_slices(request, *found.use, slice, sent) : read_slices(request, *found.use, sent);
  const double dram_wait = dram_share != 0 ? use_dram(request, dram_share, sent) : 0;
  if (request.write) {
    writes_done_.push(sent + std::max(wait, dram_wait));
    if (writes_done_.size() > params_.write_queue) {
      request_link_free_ = std::max(sent, writes_done_.front());
      writes_done_.pop();
    }
    if (!atomic) return {accepted(), std::max(request_link_free_, sent + wait + slice.latency)};
    if (is_far(line)) wait += params_.far_cycles;
  }
  if (found.miss_chance != 0 && scatter(line / kLinesPerGroup, Draw::kMiss) < found.miss_chance)
    wait = std::max({wait, dram_wait, dram_chance_wait()}) + dram_latency(line);

  const double link_start = std::max(sent, response_link_free_);
  const double response_cycles = count_bits(request.wanted.sectors) * kSectorBytes / read_bytes_per_cycle_;
  use_.read_link += response_cycles;
  response_link_free_ = link_start + response_cycles;
  return {accepted(), std::max(request_link_free_, std::max(link_start, sent + wait) + slice.latency)};
}

}  // namespace fiber::hw
