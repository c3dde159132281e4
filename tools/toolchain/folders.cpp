#include "tools/toolchain/folders.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "models/base/error.hpp"
#include "models/base/files.hpp"

namespace fiber::toolchain {
namespace {

namespace fs = std::filesystem;

fs::path variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Only a program in its build tree reads the source tree: elsewhere that may have changed since, or be gone.
fs::path data_root() {
  fs::path root = variable("FIBER_DATA_DIR");
  if (root.empty()) {
    const fs::path program = fs::read_symlink("/proc/self/exe");
    root = (program.parent_path() / FIBER_DATA_FROM_PROGRAM).lexically_normal();
    const bool installed = program.parent_path() != FIBER_BUILD_TREE && is_folder(root / "configs");
    if (!installed && program.string().starts_with(FIBER_BUILD_TREE "/")) root = FIBER_SOURCE_TREE;
  }
  if (is_folder(root / "configs")) return fs::absolute(root);
  throw InputError({root},
                   "fiber's configs and workloads are not here\n"
                   "  hint: install it with `cmake --install`, or set FIBER_DATA_DIR to their folder");
}

fs::path cache_root() {
  if (fs::path own = variable("FIBER_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path shared = variable("XDG_CACHE_HOME"); !shared.empty()) return shared / "fiber";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache/fiber";
  throw InputError({}, "there is no folder for the cache\n  hint: set FIBER_CACHE_DIR or HOME");
}

}  // namespace

std::string data_path(const std::string& relative) { return data_root() / relative; }

std::string cache_folder(const std::string& name) { return fs::absolute(cache_root() / name); }

void prepare_cache(const std::string& name) {
  const std::string folder = cache_folder(name);
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (!error) return;
  throw InputError({folder}, "cannot write to the cache: " + error.message() +
                                 "\n  hint: set FIBER_CACHE_DIR to a folder that you can write to");
}

TemporaryFolder::TemporaryFolder() {
  const fs::path parent = variable("TMPDIR").empty() ? "/tmp" : fs::absolute(variable("TMPDIR"));
  path_ = parent / "fiber-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) {
    throw InputError({parent},
                     "cannot make a temporary folder here: " + std::generic_category().message(errno));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace fiber::toolchain
