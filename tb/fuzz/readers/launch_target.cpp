// A launch file: read among the files of its case, and run.
#include <filesystem>

#include "models/base/files.hpp"
#include "models/isa/fasm.hpp"
#include "tb/fuzz/readers/cases.hpp"
#include "tb/fuzz/readers/mutate.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::fuzz {
namespace {

class LaunchTarget : public Target {
 public:
  LaunchTarget() {
    for (const Case& one : small_cases()) {
      seeds_.push_back(input_of(one, "#", one.launch.file));
      mutator_.learn(seeds_.back());
      if (listings_.contains(canonical_path(one.launch.kernel))) continue;
      listings_[canonical_path(one.launch.kernel)] = isa::read_listing(one.launch.kernel);
    }
  }

  [[nodiscard]] std::vector<std::string> seeds() const override { return seeds_; }

  void mutate(std::string& input, Random& random) const override {
    auto [head, body] = head_and_body(input);
    mutator_.mutate(body, random);
    input = head + body;
  }

 private:
  void run(const std::string& input) override {
    const std::string path = fresh_file(folder_of(case_of(input)) + "/input.toml", input);
    const launch::Launch launch = launch::read_launch(path);
    const auto listing = listings_.find(canonical_path(launch.kernel));
    if (listing != listings_.end()) run_bounded(launch, listing->second, hash_of(input));
  }

  /// Holds a link to each of the case's files.
  std::string folder_of(const Case& one) {
    std::string folder = scratch_.path(one.name);
    if (is_folder(folder)) return folder;
    make_folder(folder);
    for (const std::string& name : names_in(path_beside(one.launch.file, ".")))
      std::filesystem::create_symlink(path_beside(one.launch.file, name),
                                      std::filesystem::path(folder) / name);
    return folder;
  }

  toolchain::TemporaryFolder scratch_;
  std::vector<std::string> seeds_;
  std::map<std::string, isa::Listing> listings_;
  TextMutator mutator_;
};

}  // namespace

std::unique_ptr<Target> launch_target() { return std::make_unique<LaunchTarget>(); }

}  // namespace fiber::fuzz
