#include "tb/unit/readers/support.hpp"

#include <random>

#include "models/base/error.hpp"

namespace fiber::test {
namespace {

constexpr unsigned kMutations = 1500;

void mutate(std::string& text, std::mt19937& random) {
  const std::size_t at = random() % text.size();
  const std::size_t length = 1 + random() % 12;
  switch (random() % 6) {
    case 0: text[at] = static_cast<char>(random()); break;
    case 1: text[at] = text[random() % text.size()]; break;
    case 2: text.erase(at, length); break;
    case 3: text.insert(at, text.substr(random() % text.size(), length)); break;
    case 4: text.insert(at, std::string(2 * length, '9')); break;
    default: text.resize(at);
  }
}

}  // namespace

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

void expect_survives_mutations(const std::string& sample, const std::string& file,
                               const std::function<void(const std::string&)>& read) {
  unsigned refused = 0;
  for (unsigned seed = 0; seed < kMutations; ++seed) {
    std::mt19937 random(seed);
    std::string text = sample;
    for (unsigned i = 0; i <= seed % 3 && !text.empty(); ++i) mutate(text, random);
    try {
      read(text);
    } catch (const InputError& error) {
      ++refused;
      EXPECT_EQ(std::string(error.what()).rfind(file, 0), 0) << "seed " << seed << ": " << error.what();
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kMutations);
}

}  // namespace fiber::test
