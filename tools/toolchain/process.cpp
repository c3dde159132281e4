#include "tools/toolchain/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::toolchain {
namespace {

constexpr int kSignalStatusBase = 128;

/// The path is absolute, since the program may be run in another folder.
std::optional<std::string> program_in(std::string_view folder, const std::string& name) {
  const std::string path = std::filesystem::absolute(std::filesystem::path(folder) / name);
  return is_file(path) && access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

using Words = std::vector<std::string>;

std::vector<char*> null_terminated(Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Words own_environment() {
  Words variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

pid_t spawn(Words arguments, Words environment, const std::string& folder, const std::string& out,
            const std::string& err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, S_IRWXU);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, S_IRWXU);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0].c_str(), &actions, nullptr,
                                 null_terminated(arguments).data(), null_terminated(environment).data());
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

ProcessResult run(const Words& arguments, const Words& environment, const std::string& folder) {
  const TemporaryFolder streams;
  const std::string out = streams.path("out");
  const std::string err = streams.path("err");
  const int status = wait_for(spawn(arguments, environment, folder, out, err));
  return {status, read_file(out), read_file(err)};
}

}  // namespace

ProcessResult run_process(const Words& arguments, const std::string& folder) {
  return run(arguments, own_environment(), folder);
}

ProcessResult run_in_scratch(const Words& arguments, const std::string& folder) {
  Words environment = own_environment();
  std::erase_if(environment, [](const std::string& variable) { return variable.starts_with("TMPDIR="); });
  environment.emplace_back("TMPDIR=.");
  return run(arguments, environment, folder);
}

std::optional<std::string> find_program(const std::string& name) {
  const char* folders = std::getenv("PATH");
  if (folders == nullptr) return std::nullopt;
  for (const std::string_view folder : split(folders, ':')) {
    if (auto path = program_in(folder, name)) return path;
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
  return program_in(std::string(home) + "/bin", name);
}

std::string require_cuda_tool(const std::string& name) {
  if (auto path = find_cuda_tool(name)) return *path;
  // Whatever needs nvcc needs nvdisasm too, and CUDA_HOME names only one folder.
  throw MissingProgram(
      fmt::format("{} is neither on PATH nor in $CUDA_HOME/bin\n"
                  "  hint: install the CUDA toolkit, or run `micromamba create -p DIR -c conda-forge "
                  "{}cuda-nvdisasm=13.0` and set CUDA_HOME=DIR",
                  name, name == "nvcc" ? "cuda-nvcc=13.0 " : ""));
}

}  // namespace fiber::toolchain
