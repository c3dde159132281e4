// One command, run in shards as the tasks of a Slurm job array.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace fiber::sweep {

class JobArray {
 public:
  /// `name` is the same each time for the same work, so that a job is found again by whoever resumes it. The
  /// script and the logs go to `folder`. Throws MissingProgram.
  JobArray(std::string name, std::string folder);

  /// As many as the cluster lets an array have, if that is fewer than `wanted`.
  [[nodiscard]] std::size_t allowed_tasks(std::size_t wanted) const;

  /// Task I runs `command`, in the current folder, with `--shard I+1/shards`. Returns the job's number.
  [[nodiscard]] std::string submit(const std::vector<std::string>& command,
                                   const std::set<std::size_t>& tasks, std::size_t shards,
                                   const std::vector<std::string>& sbatch_options) const;

  /// Until no job of the name is left. Meanwhile it calls `show` with the job's state, for people.
  void wait(const std::function<void(const std::string&)>& show) const;

  [[nodiscard]] std::string log_file(std::size_t task) const;

 private:
  std::string name_;
  std::string folder_;
  std::string sbatch_;
  std::string squeue_;
  std::string scontrol_;
};

}  // namespace fiber::sweep
