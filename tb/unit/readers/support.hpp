// What the tests of every reader need.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "models/base/files.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::test {

/// Whether `read` throws an InputError whose message holds `part`.
testing::AssertionResult refuses(const std::function<void()>& read, const std::string& part);

/// `text` with its first `from` changed, which must be there.
std::string replaced(std::string text, const std::string& from, const std::string& to);

/// A test with a folder of its own.
class WithFolder : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }

  std::string put(const std::string& name, const std::string& contents) {
    write_file(path(name), contents);
    return path(name);
  }

 private:
  toolchain::TemporaryFolder folder_;
};

}  // namespace fiber::test
