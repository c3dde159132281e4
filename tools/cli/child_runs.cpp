#include "tools/cli/child_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "tools/toolchain/cores.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::cli {

ChildRun run_in_child(const std::string& launch_file, const MachineOptions& machine,
                      const std::vector<std::string>& options) {
  std::vector<std::string> words{"/proc/self/exe", "run", "--json=-"};
  words.insert(words.end(), options.begin(), options.end());
  if (!machine.config.empty()) words.push_back("--config=" + machine.config);
  for (const std::string& setting : machine.overrides) words.push_back("--set=" + setting);
  words.push_back(launch_file.starts_with('-') ? "./" + launch_file : launch_file);

  const toolchain::ProcessResult process = toolchain::run_process(words);
  const auto status = static_cast<ExitStatus>(process.status);
  if (status <= ExitStatus::kCheckFailed) return {.status = status, .report = process.out};
  const std::string message = process.err.substr(0, process.err.find_last_not_of('\n') + 1);
  if (status <= ExitStatus::kMissingProgram) return {.status = status, .error = message};
  return {.status = ExitStatus::kKernelFault,
          .error = fmt::format("error: the simulator ended with status {}{}{}", process.status,
                               message.empty() ? "" : "\n", message)};
}

void for_each_in_parallel(std::size_t count, std::size_t jobs, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  const std::size_t wanted = jobs != 0 ? jobs : toolchain::usable_cores();
  std::vector<std::future<void>> workers(std::min(wanted, count));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, take_turns);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace fiber::cli
