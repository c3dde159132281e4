#include "tools/ppa/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "models/base/files.hpp"
#include "tools/toolchain/folders.hpp"
#include "tools/toolchain/hash.hpp"

namespace fiber::ppa {
namespace {

using toolchain::sha256;

constexpr const char* kCacheName = "ppa";

struct Job {
  const cosim::RtlUnit* unit = nullptr;
  std::string cache_file;
  std::size_t source_bytes = 0;
  Measurement* result = nullptr;
};

Job plan(const cosim::RtlUnit& unit, std::string key, Measurement& result) {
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

std::string to_text(const Measurement& m) {
  return fmt::format("{}\n{} {} {} {} {} {}\n", m.library, m.cells, m.flip_flops, m.area_um2, m.period_ps,
                     m.energy_pj, m.leakage_mw);
}

/// A damaged entry is a miss.
std::optional<Measurement> cached(const std::string& path) {
  if (!is_file(path)) return std::nullopt;
  std::istringstream text(read_file(path));
  Measurement m;
  std::getline(text, m.library);
  text >> m.cells >> m.flip_flops >> m.area_um2 >> m.period_ps >> m.energy_pj >> m.leakage_mw;
  return to_text(m) == text.str() ? std::optional(m) : std::nullopt;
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
  Workers(std::vector<Job> jobs, const MeasureOptions& options)
      : waiting_(std::move(jobs)),
        total_(waiting_.size()),
        options_(options),
        library_(read_library(options.liberty)) {
    // From the back: the user's RTL, which is likeliest to fail, then the longest.
    std::ranges::sort(waiting_, {},
                      [](const Job& job) { return std::pair(job.unit->replaced, job.source_bytes); });
  }

  void run() {
    write_file(work_.path(kMergedLiberty), library_.text);
    if (!options_.keep.empty()) copy_files(work_.path(), options_.keep);
    std::vector<std::jthread> threads(
        std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, total_));
    for (std::jthread& thread : threads) thread = std::jthread([this] { work(); });
    threads.clear();
    if (!options_.keep.empty()) {
      for (const std::string& name : started_)
        copy_files(work_.path(name), fmt::format("{}/{}", options_.keep, name));
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::optional<Job> next() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty() || error_) return std::nullopt;
    const Job job = waiting_.back();
    waiting_.pop_back();
    started_.push_back(job.unit->name);
    options_.progress(fmt::format("synthesising the {}", job.unit->name));
    return job;
  }

  void work() {
    try {
      while (const std::optional<Job> job = next()) finish(*job);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }

  void finish(const Job& job) {
    const auto start = std::chrono::steady_clock::now();
    const std::string folder = work_.path(job.unit->name);
    make_folder(folder);
    *job.result = run_flow(*job.unit, library_, folder);
    write_file(job.cache_file, to_text(*job.result));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const std::scoped_lock lock(mutex_);
    options_.progress(fmt::format("[{}/{}] {}: {} cells in {:.0f} s", ++finished_, total_, job.unit->name,
                                  job.result->cells, taken.count()));
  }

  std::vector<Job> waiting_;
  std::size_t total_;
  const MeasureOptions& options_;
  Library library_;
  toolchain::TemporaryFolder work_;
  std::mutex mutex_;
  std::vector<std::string> started_;
  std::size_t finished_ = 0;
  std::exception_ptr error_;
};

}  // namespace

std::vector<Measurement> measure(const std::vector<cosim::RtlUnit>& units, const MeasureOptions& options) {
  std::string key = describe_flow();
  for (const std::string& file : liberty_files(options.liberty)) key += sha256(read_file(file));

  std::vector<Measurement> results(units.size());
  std::vector<Job> jobs;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Job job = plan(units[i], key, results[i]);
    const std::optional<Measurement> known = options.keep.empty() ? cached(job.cache_file) : std::nullopt;
    if (known) {
      results[i] = *known;
    } else {
      jobs.push_back(job);
    }
  }
  if (jobs.empty()) return results;
  toolchain::prepare_cache(kCacheName);
  Workers(std::move(jobs), options).run();
  return results;
}

}  // namespace fiber::ppa
