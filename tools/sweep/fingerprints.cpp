#include "tools/sweep/fingerprints.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "tools/toolchain/hash.hpp"

namespace fiber::sweep {

std::string stamp_of(const std::vector<std::string>& files) {
  std::string stamp;
  for (const std::string& file : files) {
    struct stat status {};
    stat(file.c_str(), &status);  // a missing file has zeros
    stamp += fmt::format("{} {} {} {}.{}\n", status.st_dev, status.st_ino, status.st_size,
                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return stamp;
}

std::string Fingerprints::of(const std::vector<std::string>& files) {
  const std::scoped_lock lock(mutex_);
  std::string hashes;
  for (const std::string& file : files) {
    std::string& hash = by_stamp_[stamp_of({file}) + file];
    if (hash.empty()) hash = toolchain::sha256_of_file(file);
    hashes += hash;
  }
  return toolchain::sha256(hashes);
}

}  // namespace fiber::sweep
