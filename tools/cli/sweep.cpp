#include "tools/cli/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/cli/child_runs.hpp"
#include "tools/cli/sweep_points.hpp"
#include "tools/sweep/slurm.hpp"
#include "tools/sweep/views.hpp"
#include "tools/toolchain/hash.hpp"

namespace fiber::cli {
namespace {

/// Shard I of N has every Nth point, from the Ith.
void keep_shard(const std::string& shard, std::vector<sweep::Point>& points) {
  const std::vector<std::string_view> parts = split(shard, '/');
  const std::uint64_t own = parse_unsigned(parts.front()).value_or(0);
  const std::uint64_t shards = parse_unsigned(parts.back()).value_or(0);
  if (parts.size() != 2 || own == 0 || own > shards)
    throw InputError({}, "--shard takes I/N, with I from 1 to N, not " + quote(shard));
  std::vector<sweep::Point> kept;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (index % shards == own - 1) kept.push_back(points[index]);
  }
  points = std::move(kept);
}

/// Gets each point an outcome: from an earlier sweep, from this host's cores, or from Slurm.
class Sweeper {
 public:
  Sweeper(const SweepOptions& options, const sweep::Sweep& sweep, SweepPoints& points,
          const sweep::Results& results)
      : options_(options), sweep_(sweep), points_(points), results_(results), outcomes_(sweep.points.size()) {
    for (std::size_t index = 0; index < outcomes_.size(); ++index) missing_.push_back(index);
    take_stored();
  }

  void run_here() {
    std::atomic<std::size_t> done = reused();
    for_each_in_parallel(missing_.size(), options_.jobs, [&](std::size_t turn) {
      const std::size_t index = missing_[turn];
      outcomes_[index] = points_.run(index, results_);
      fmt::print(stderr, "[{}/{}] {}{}\n", ++done, outcomes_.size(), sweep_.points[index].title(),
                 outcomes_[index].status == ExitStatus::kOk ? "" : ": FAILED");
    });
  }

  void run_on_slurm() {
    const std::string name = job_name();
    const sweep::JobArray array(name, results_.folder() + "/" + name);
    // The job of a sweep that was killed goes on, and its work need not be done again.
    if (!missing_.empty()) wait_for(array);
    take_stored();
    if (missing_.empty()) return;

    const std::size_t shards = array.allowed_tasks(
        std::min<std::size_t>(options_.jobs != 0 ? options_.jobs : kDefaultSlurmTasks, outcomes_.size()));
    std::set<std::size_t> tasks;
    for (const std::size_t index : missing_) {
      results_.forget_failure(points_.key(index));
      tasks.insert(index % shards);
    }
    const std::string job = array.submit(
        {canonical_path("/proc/self/exe"), "sweep", (sweep_.file.starts_with('-') ? "./" : "") + sweep_.file,
         "--results=" + results_.folder(), fmt::format("--max-cycles={}", sweep_.max_cycles)},
        tasks, shards, options_.sbatch_options);
    fmt::print(
        stderr,
        "Slurm job {0} has {1} points in {2} tasks. It outlives this command: `scancel {0}` ends it.\n", job,
        missing_.size(), tasks.size());
    wait_for(array);
    for (const std::size_t index : missing_)
      outcomes_[index] = collect(index, array.log_file(index % shards));
  }

  [[nodiscard]] const std::vector<sweep::Outcome>& outcomes() const { return outcomes_; }
  [[nodiscard]] std::size_t reused() const { return outcomes_.size() - missing_.size(); }

 private:
  /// The limit is no part of a key, so that raising it for one point does not run them all again.
  [[nodiscard]] bool is_within_limit(const sweep::Outcome& outcome) const {
    const auto cycles = outcome.figures.find("cycles");
    return cycles == outcome.figures.end() || cycles->second <= static_cast<double>(sweep_.max_cycles);
  }

  void take_stored() {
    std::erase_if(missing_, [this](std::size_t index) {
      std::optional<sweep::Outcome> stored = results_.find_passed(points_.key(index));
      if (!stored || !is_within_limit(*stored)) return false;
      outcomes_[index] = std::move(*stored);
      return true;
    });
  }

  [[nodiscard]] sweep::Outcome collect(std::size_t index, const std::string& log_file) const {
    const std::optional<sweep::Outcome> stored = results_.find(points_.key(index));
    if (stored && is_within_limit(*stored)) return *stored;
    return {.status = ExitStatus::kKernelFault,
            .error =
                "error: its Slurm task left no result: it was cancelled, met a limit, or saw other inputs\n"
                "  hint: see " +
                log_file};
  }

  [[nodiscard]] std::string job_name() const {
    std::string work = fmt::format("{} {} ", canonical_path(results_.folder()), sweep_.max_cycles);
    for (std::size_t index = 0; index < outcomes_.size(); ++index) work += points_.key(index);
    return "fiber-" + toolchain::sha256(work).substr(0, 12);
  }

  void wait_for(const sweep::JobArray& array) const {
    std::string last;
    array.wait([&](const std::string& state) {
      const auto ended = std::ranges::count_if(
          missing_, [&](std::size_t index) { return results_.has(points_.key(index)); });
      const std::string line = fmt::format("[{}/{}] Slurm {}\n", reused() + ended, outcomes_.size(), state);
      if (line != last) fmt::print(stderr, "{}", last = line);
    });
  }

  const SweepOptions& options_;
  const sweep::Sweep& sweep_;
  SweepPoints& points_;
  const sweep::Results& results_;
  std::vector<sweep::Outcome> outcomes_;
  std::vector<std::size_t> missing_;  ///< the points that no earlier sweep has passed
};

}  // namespace

report::Report sweep_command(const SweepOptions& options, FileUses& files) {
  files.reads(options.file);
  files.writes(options.csv_file);
  for (const std::string& option : options.sbatch_options) {
    if (!option.starts_with('-'))
      throw InputError({},
                       "--sbatch takes one option of sbatch, as in --sbatch=--time=30, not " + quote(option));
  }
  sweep::Sweep sweep = sweep::read_sweep(options.file);
  if (options.max_cycles != 0) sweep.max_cycles = options.max_cycles;
  if (!options.shard.empty()) keep_shard(options.shard, sweep.points);
  SweepPoints points(sweep, options.slurm ? 0 : options.jobs, files);
  files.check();

  const sweep::Results results(options.results_folder.empty() ? stem_of(options.file) + ".results"
                                                              : options.results_folder);
  Sweeper sweeper(options, sweep, points, results);
  if (options.slurm) {
    sweeper.run_on_slurm();
  } else {
    sweeper.run_here();
  }
  if (!options.csv_file.empty()) write_file(options.csv_file, sweep::sweep_csv(sweep, sweeper.outcomes()));
  return sweep::sweep_report(sweep, sweeper.outcomes(), results, sweeper.reused());
}

}  // namespace fiber::cli
