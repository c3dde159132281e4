#include "tb/cosim/bench/bench.hpp"

#include <stdexcept>

#include "tb/cosim/bench/stimulus.hpp"

namespace fiber::cosim {

std::vector<Corner> run_bench(std::string_view unit, const Bench& bench) {
  if (unit == hw::Selector::kName) return bench_selector(bench);
  if (unit == hw::Arbiter::kName) return bench_arbiter(bench);
  if (unit == hw::Crossbar::kName) return bench_crossbar(bench);
  if (unit == hw::Staging::kName) return bench_staging(bench);
  if (unit == hw::Bitmap::kName) return bench_bitmap(bench);
  if (unit == hw::WeftScheduler::kName) return bench_scheduler(bench);
  throw std::logic_error("a unit without a bench");
}

}  // namespace fiber::cosim
