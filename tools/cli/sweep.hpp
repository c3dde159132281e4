#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/cli/file_uses.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

struct SweepOptions {
  std::string file;
  std::string csv_file;
  std::string results_folder;    ///< empty: NAME.results, in the current folder
  std::uint64_t jobs = 0;        ///< 0: one for each core, or on Slurm kDefaultSlurmTasks
  std::uint64_t max_cycles = 0;  ///< 0: the file's
  std::string shard;             ///< "I/N", or empty
  bool slurm = false;
  std::vector<std::string> sbatch_options;
};

/// Most points take less time than Slurm needs to start a task, so a task takes several.
inline constexpr std::uint64_t kDefaultSlurmTasks = 64;

report::Report sweep_command(const SweepOptions& options, FileUses& files);

}  // namespace fiber::cli
