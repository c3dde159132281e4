// Hashes of the files that points read, by which a result is known to be theirs.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace fiber::sweep {

/// Reads a file again only if it has been written since. Threads may share it.
class Fingerprints {
 public:
  /// Of the files' contents, in their order. Their paths do not count. Throws InputError.
  std::string of(const std::vector<std::string>& files);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> by_stamp_;
};

/// Changes whenever one of the files is written or replaced, even with what it held before.
std::string stamp_of(const std::vector<std::string>& files);

}  // namespace fiber::sweep
