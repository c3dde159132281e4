#include "tools/toolchain/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::toolchain {
namespace {

constexpr int kSignalStatusBase = 128;

bool is_program(const std::string& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; }

pid_t spawn(std::vector<std::string> arguments, const std::string& folder, const std::string& out,
            const std::string& err) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, S_IRWXU);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, S_IRWXU);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw MissingProgram(
        fmt::format("cannot run {}: {}", arguments[0], std::generic_category().message(error)));
  }
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "waitpid");
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatusBase + WTERMSIG(status);
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments, const std::string& folder) {
  const TemporaryFolder streams;
  const std::string out = streams.path("out");
  const std::string err = streams.path("err");
  const int status = wait_for(spawn(arguments, folder, out, err));
  return {status, read_file(out), read_file(err)};
}

std::optional<std::string> find_program(const std::string& name) {
  const char* folders = std::getenv("PATH");
  if (folders == nullptr) return std::nullopt;
  for (const std::string_view folder : split(folders, ':')) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (is_program(path)) return path;
  }
  return std::nullopt;
}

std::string require_program(const std::string& name, const std::string& debian_package) {
  if (auto path = find_program(name)) return *path;
  throw MissingProgram(fmt::format("{} is not on PATH\n  hint: apt-get install {}", name, debian_package));
}

std::optional<std::string> find_cuda_tool(const std::string& name) {
  if (auto path = find_program(name)) return path;
  const char* home = std::getenv("CUDA_HOME");
  if (home == nullptr) return std::nullopt;
  const std::string path = fmt::format("{}/bin/{}", home, name);
  return is_program(path) ? std::optional(path) : std::nullopt;
}

std::string require_cuda_tool(const std::string& name) {
  if (auto path = find_cuda_tool(name)) return *path;
  throw MissingProgram(
      fmt::format("{0} is neither on PATH nor in $CUDA_HOME/bin\n"
                  "  hint: install the CUDA toolkit, or run `micromamba create -p DIR -c conda-forge "
                  "cuda-{0}=13.0` and set CUDA_HOME=DIR",
                  name));
}

}  // namespace fiber::toolchain
