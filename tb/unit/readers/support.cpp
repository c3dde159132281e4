#include "tb/unit/readers/support.hpp"

#include "models/base/error.hpp"

namespace fiber::test {

testing::AssertionResult refuses(const std::function<void()>& read, const std::string& part) {
  try {
    read();
  } catch (const InputError& error) {
    if (std::string(error.what()).find(part) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "wanted \"" << part << "\" in: " << error.what();
  }
  return testing::AssertionFailure() << "accepted, instead of: " << part;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace fiber::test
