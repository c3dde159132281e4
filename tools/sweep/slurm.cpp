#include "tools/sweep/slurm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::sweep {
namespace {

using std::chrono::milliseconds;

/// The controller is asked less and less often, for the sake of its other users.
constexpr milliseconds kFirstPause{200};
constexpr milliseconds kLongestPause{15'000};
/// A busy controller sometimes fails to answer.
constexpr unsigned kMostFailuresInARow = 3;

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

/// A command comes before any of the user's text, since sbatch reads options from the comments above the
/// first.
std::string job_script(const std::vector<std::string>& command, std::size_t shards) {
  std::string words;
  for (const std::string& word : command) words += shell_word(word) + " ";
  return fmt::format(
      "#!/bin/sh\n"
      "# One task of a `fiber sweep --slurm`.\n"
      "set -eu\n"
      "cd {}\n"
      "exec {}\\\n"
      "  --shard=\"$((SLURM_ARRAY_TASK_ID + 1))/{}\" --jobs=\"${{SLURM_CPUS_PER_TASK:-1}}\"\n",
      shell_word(canonical_path(".")), words, shards);
}

/// Slurm expands each % in a log's whole path, and a backslash anywhere would turn that off.
std::string log_pattern(const std::string& folder) {
  if (folder.find('\\') != std::string::npos) {
    throw InputError({folder},
                     "Slurm cannot write logs under a name with a backslash\n"
                     "  hint: name another folder with --results");
  }
  std::string pattern;
  for (const char letter : folder) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern + "/%a.log";
}

std::string output_of(const std::vector<std::string>& command) {
  const toolchain::ProcessResult result = toolchain::run_process(command);
  if (result.status == 0) return result.out;
  throw InputError({}, fmt::format("{} ended with status {}\n  {}", stem_of(command.front()), result.status,
                                   result.err.substr(0, result.err.find_last_not_of('\n') + 1)));
}

/// From lines of "JOB STATE REASON".
std::string state_of(const std::string& queue) {
  const std::vector<std::string_view> first = words_of(split(queue, '\n').front());
  const bool waits =
      queue.find(" RUNNING ") == std::string::npos && first.size() > 2 && first[1] == "PENDING";
  return fmt::format("job {} {}", first.empty() ? "" : first[0],
                     waits ? fmt::format("waits ({})", first[2]) : "runs");
}

}  // namespace

JobArray::JobArray(std::string name, std::string folder)
    : name_(std::move(name)),
      folder_(std::move(folder)),
      sbatch_(toolchain::require_program("sbatch", "slurm-client")),
      squeue_(toolchain::require_program("squeue", "slurm-client")),
      scontrol_(toolchain::require_program("scontrol", "slurm-client")) {}

std::size_t JobArray::allowed_tasks(std::size_t wanted) const {
  const std::string config = output_of({scontrol_, "show", "config"});
  for (const char* limit : {"MaxArraySize", "max_array_tasks"}) {
    const std::size_t equals = config.find('=', config.find(limit));
    if (equals != std::string::npos)
      wanted = std::min<std::size_t>(wanted, std::strtoull(config.c_str() + equals + 1, nullptr, 10));
  }
  if (wanted == 0) throw InputError({}, "this Slurm cluster allows no job arrays: its MaxArraySize is 0");
  return wanted;
}

std::string JobArray::submit(const std::vector<std::string>& command, const std::set<std::size_t>& tasks,
                             std::size_t shards, const std::vector<std::string>& sbatch_options) const {
  make_folder(folder_);
  const std::string folder = canonical_path(folder_);
  write_file(folder + "/job.sh", job_script(command, shards));
  std::vector<std::string> indices;
  for (const std::size_t task : tasks) indices.push_back(std::to_string(task));
  // Ours come last, and so prevail.
  std::vector<std::string> words{sbatch_};
  words.insert(words.end(), sbatch_options.begin(), sbatch_options.end());
  words.insert(words.end(), {"--parsable", "--job-name=" + name_, "--array=" + join(indices, ","),
                             "--output=" + log_pattern(folder), folder + "/job.sh"});
  const std::string answer = output_of(words);
  return answer.substr(0, answer.find_first_of(";\n"));
}

void JobArray::wait(const std::function<void(const std::string&)>& show) const {
  unsigned failures = 0;
  for (milliseconds pause = kFirstPause;; pause = std::min(pause * 9 / 8, kLongestPause)) {
    try {
      const std::string queue =
          output_of({squeue_, "--me", "--all", "--noheader", "--name=" + name_, "--format=%F %T %r"});
      if (queue.empty()) return;
      failures = 0;
      show(state_of(queue));
    } catch (const InputError&) {
      if (++failures == kMostFailuresInARow) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

std::string JobArray::log_file(std::size_t task) const { return fmt::format("{}/{}.log", folder_, task); }

}  // namespace fiber::sweep
