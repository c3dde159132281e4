// The folders that the program reads its data from and keeps its work in.
#pragma once

#include <string>

namespace fiber::toolchain {

/// A bundled file or folder, given by its path in the repository: "configs", "rtl". An installed program has
/// them at the same paths under its PREFIX/share/fiber, if cmake/Install.cmake lists the folder.
/// $FIBER_DATA_DIR overrides that. Throws InputError if the data is not there.
std::string data_path(const std::string& relative);

/// The folder `name` in the cache: $FIBER_CACHE_DIR, $XDG_CACHE_HOME/fiber or ~/.cache/fiber.
std::string cache_folder(const std::string& name);

/// Makes that folder, or throws InputError if it cannot take new files. For a miss, before the slow work.
void prepare_cache(const std::string& name);

/// A new, empty folder, removed with all that it holds when this goes.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace fiber::toolchain
