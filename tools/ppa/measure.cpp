#include "tools/ppa/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <iomanip>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "models/base/files.hpp"
#include "tools/ppa/synthesis.hpp"
#include "tools/ppa/timing.hpp"
#include "tools/toolchain/cores.hpp"
#include "tools/toolchain/folders.hpp"
#include "tools/toolchain/hash.hpp"

namespace fiber::ppa {
namespace {

using toolchain::sha256;

constexpr const char* kCacheName = "ppa";
constexpr const char* kNetlistSuffix = ".netlist";

struct Job {
  const cosim::RtlUnit* unit = nullptr;
  std::string cache_file;
  std::size_t source_bytes = 0;
  FlowResult* result = nullptr;
};

Job plan(const cosim::RtlUnit& unit, std::string key, FlowResult& result) {
  Job job{.unit = &unit, .result = &result};
  key += unit.top;
  for (const auto& [name, value] : unit.parameters) key += fmt::format(" {}={}", name, value);
  for (const std::string& source : unit.sources) {
    const std::string text = read_text_file(source);
    key += " " + sha256(text);
    job.source_bytes += text.size();
  }
  job.cache_file = toolchain::cache_folder(kCacheName) + "/" + sha256(key);
  return job;
}

/// An entry starts with the hash of the rest, so that a damaged one is a miss.
void store(const std::string& path, const std::string& text) { write_file(path, sha256(text) + text); }

std::optional<std::string> load(const std::string& path) {
  if (!is_file(path)) return std::nullopt;
  const std::string entry = read_file(path);
  std::string text = entry.substr(std::min(entry.size(), sha256("").size()));
  return entry.starts_with(sha256(text)) ? std::optional(std::move(text)) : std::nullopt;
}

std::string to_text(const Measurement& m) {
  std::ostringstream text;
  text << std::quoted(m.library) << std::quoted(m.critical_path.from) << std::quoted(m.critical_path.to)
       << fmt::format(" {} {} {} {} {} {} {} {} {}\n", m.cells, m.flip_flops, m.clock_gates, m.area_um2,
                      m.clock_area_um2, m.period_ps, m.energy_pj, m.clock_energy_pj, m.leakage_mw);
  for (const PathStep& step : m.critical_path.steps)
    text << std::quoted(step.cell) << std::quoted(step.net) << fmt::format(" {}\n", step.arrival_ps);
  return text.str();
}

Measurement measurement_from_text(const std::string& entry) {
  std::istringstream text(entry);
  Measurement m;
  text >> std::quoted(m.library) >> std::quoted(m.critical_path.from) >> std::quoted(m.critical_path.to) >>
      m.cells >> m.flip_flops >> m.clock_gates >> m.area_um2 >> m.clock_area_um2 >> m.period_ps >>
      m.energy_pj >> m.clock_energy_pj >> m.leakage_mw;
  for (PathStep step; text >> std::quoted(step.cell) >> std::quoted(step.net) >> step.arrival_ps;)
    m.critical_path.steps.push_back(step);
  return m;
}

/// Fills in the job's result from the cache, with its netlist if there is a library. Gives false for a miss.
bool recall(const Job& job, const Library* library) {
  const std::optional<std::string> measurement = load(job.cache_file);
  if (!measurement) return false;
  job.result->measurement = measurement_from_text(*measurement);
  if (library == nullptr) return true;
  std::optional<Netlist> netlist =
      netlist_from_text(load(job.cache_file + kNetlistSuffix).value_or(""), *library);
  if (netlist) job.result->netlist = std::move(*netlist);
  return netlist.has_value();
}

void copy_files(const std::string& from, const std::string& to) {
  make_folder(to);
  for (const std::string& name : names_in(from)) {
    const std::string path = fmt::format("{}/{}", from, name);
    if (is_file(path)) write_file(fmt::format("{}/{}", to, name), read_file(path));
  }
}

class Workers {
 public:
  Workers(std::vector<Job> jobs, const MeasureOptions& options, const Library& library)
      : waiting_(std::move(jobs)), total_(waiting_.size()), options_(options), library_(library) {
    // From the back: the user's RTL, which is likeliest to fail, then the longest.
    std::ranges::sort(waiting_, {},
                      [](const Job& job) { return std::pair(job.unit->replaced, job.source_bytes); });
  }

  void run() {
    write_file(work_.path(kMergedLiberty), library_.text);
    if (!options_.keep.empty()) copy_files(work_.path(), options_.keep);
    guarded([this] { check_user_ports(); });
    std::vector<std::jthread> threads(std::clamp<std::size_t>(toolchain::usable_cores(), 1, total_));
    for (std::jthread& thread : threads) thread = std::jthread([this] { guarded([this] { work(); }); });
    threads.clear();
    if (!options_.keep.empty()) {
      for (const std::string& name : names_in(work_.path())) {
        if (is_folder(work_.path(name)))
          copy_files(work_.path(name), fmt::format("{}/{}", options_.keep, name));
      }
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::optional<Job> next() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty() || error_) return std::nullopt;
    const Job job = waiting_.back();
    waiting_.pop_back();
    options_.progress(fmt::format("synthesising the {}", job.unit->name));
    return job;
  }

  std::string folder_for(const cosim::RtlUnit& unit) const {
    make_folder(work_.path(unit.name));
    return work_.path(unit.name);
  }

  void check_user_ports() const {
    for (const Job& job : waiting_) {
      const cosim::RtlUnit& unit = *job.unit;
      if (unit.replaced)
        check_ports({unit, folder_for(unit)}, cosim::bundled_module(unit.name, unit.parameters));
    }
  }

  void work() {
    while (const std::optional<Job> job = next()) finish(*job);
  }

  /// Keeps the first error for later, so that the logs are saved.
  void guarded(const std::function<void()>& task) {
    try {
      task();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }

  void finish(const Job& job) {
    const auto start = std::chrono::steady_clock::now();
    *job.result = run_flow(*job.unit, library_, options_.flow, folder_for(*job.unit));
    store(job.cache_file + kNetlistSuffix, to_text(job.result->netlist));
    store(job.cache_file, to_text(job.result->measurement));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const std::scoped_lock lock(mutex_);
    options_.progress(fmt::format("[{}/{}] {}: {} cells in {:.0f} s", ++finished_, total_, job.unit->name,
                                  job.result->measurement.cells, taken.count()));
  }

  std::vector<Job> waiting_;
  std::size_t total_;
  const MeasureOptions& options_;
  const Library& library_;
  toolchain::TemporaryFolder work_;
  std::mutex mutex_;
  std::size_t finished_ = 0;
  std::exception_ptr error_;
};

void check_least(std::string_view option, double value, double least) {
  if (std::isfinite(value) && value >= least) return;
  throw InputError({}, fmt::format("{} must be a number of at least {}", option, least));
}

/// Far beyond its last point a table gives nonsense, such as a negative energy. The options may have been
/// scaled, so the error gives a ratio.
void check_within_tables(const Library& library, const FlowOptions& flow) {
  const auto check = [](const char* option, double value, const std::vector<double>& axis, const char* what) {
    if (axis.size() < 2 || value <= axis.back()) return;
    throw InputError(
        {},
        fmt::format("{} is too large for these cells: it gives {:.3g} times the {} in their buffer's tables",
                    option, value / axis.back(), what));
  };
  const Table& delay = library.buffer->outputs.front().arcs.front().delay;
  check("--target-ps", Conditions{library, flow.target_ps}.clock_transition_ps(), delay.rows, "slowest edge");
  check("--wire-ff", flow.wire_ff, delay.columns, "largest load");
}

/// Reads the library only if it needs to. Netlists from the cache are left empty unless they are wanted.
Mapped run_or_recall(const std::vector<cosim::RtlUnit>& units, const MeasureOptions& options,
                     bool wants_netlists) {
  check_least("--target-ps", options.flow.target_ps, 1);
  check_least("--wire-ff", options.flow.wire_ff, 0);
  std::string key = describe_flow() + fmt::format("{} {} ", options.flow.target_ps, options.flow.wire_ff);
  for (const std::string& file : liberty_files(options.liberty)) key += sha256(read_file(file));

  Mapped mapped;
  if (wants_netlists) mapped.library = std::make_shared<Library>(read_library(options.liberty));
  std::vector<FlowResult> results(units.size());
  std::vector<Job> jobs;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Job job = plan(units[i], key, results[i]);
    if (!options.keep.empty() || !recall(job, mapped.library.get())) jobs.push_back(job);
  }
  if (!jobs.empty()) {
    toolchain::prepare_cache(kCacheName);
    if (!wants_netlists) mapped.library = std::make_shared<Library>(read_library(options.liberty));
    check_within_tables(*mapped.library, options.flow);
    Workers(std::move(jobs), options, *mapped.library).run();
  }
  for (FlowResult& result : results) {
    mapped.netlists.push_back(std::move(result.netlist));
    mapped.measurements.push_back(std::move(result.measurement));
  }
  return mapped;
}

}  // namespace

std::vector<Measurement> measure(const std::vector<cosim::RtlUnit>& units, const MeasureOptions& options) {
  return run_or_recall(units, options, false).measurements;
}

Mapped map_units(const std::vector<cosim::RtlUnit>& units, const MeasureOptions& options) {
  return run_or_recall(units, options, true);
}

}  // namespace fiber::ppa
