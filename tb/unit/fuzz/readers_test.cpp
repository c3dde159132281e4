// The fuzzers' targets, on a few seeded inputs and with no guidance (docs/fuzzing-readers.md).
#include <gtest/gtest.h>

#include "models/base/error.hpp"
#include "tb/fuzz/readers/mutate.hpp"

namespace fiber::fuzz {
namespace {

void expect_holds(const std::string& reader, unsigned inputs) {
  std::map<Depth, unsigned> depths = attempt_seeded(*target_named(reader), inputs);
  // Mutations that all fail the first check, or change nothing, would prove little.
  EXPECT_GT(depths[Depth::kRefused], inputs / 20);
  EXPECT_GT(depths[Depth::kPassed], inputs / 20);
}

TEST(MutatedInput, Listings) { expect_holds("fasm", 400); }
TEST(MutatedInput, Cubins) { expect_holds("cubin", 2000); }
TEST(MutatedInput, NpyFiles) { expect_holds("npy", 2000); }
TEST(MutatedInput, LaunchFiles) { expect_holds("launch", 300); }
TEST(MutatedInput, Configs) { expect_holds("config", 150); }

/// A reader of "size = N" that does `misstep` for a size of 0.
class Planted : public Target {
 public:
  explicit Planted(void (*misstep)()) : misstep_(misstep) { mutator_.learn("size = 4"); }

  [[nodiscard]] std::vector<std::string> seeds() const override { return {"size = 4"}; }
  void mutate(std::string& input, Random& random) const override { mutator_.mutate(input, random); }

 private:
  void run(const std::string& input) override {
    if (input == "size = 0") misstep_();
  }

  void (*misstep_)();
  TextMutator mutator_;
};

TEST(MutatedInput, FindsAPlantedFault) {
  Planted throws([] { throw std::out_of_range("vector"); });
  EXPECT_THROW(attempt_seeded(throws, 500), Finding);
  Planted names_no_file([] { throw InputError({}, "the size is 0"); });
  EXPECT_THROW(attempt_seeded(names_no_file, 500), Finding);
  Planted refuses([] { throw InputError({"a.toml", 1}, "the size is 0"); });
  EXPECT_GT(attempt_seeded(refuses, 500)[Depth::kRefused], 0);
}

}  // namespace
}  // namespace fiber::fuzz
