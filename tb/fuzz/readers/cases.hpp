// The tree's small launches. They seed the fuzzers, and give a mutated file the others that it needs to run.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/isa/listing.hpp"
#include "models/launch/launch.hpp"

namespace fiber::fuzz {

inline const std::string kBundledConfigs = FIBER_SOURCE_DIR "/configs";

struct Case {
  std::string name;  ///< the launch file, from the repository's root
  launch::Launch launch;
};

/// Those in `folder`, and in the folders in it.
std::vector<Case> cases_in(const std::string& folder);

const std::vector<Case>& small_cases();

/// An input is a file of a case, behind a line of comment that names the case.
std::string input_of(const Case& from, std::string_view comment, const std::string& file);

/// The first line, and the rest.
std::pair<std::string, std::string> head_and_body(const std::string& input);

/// The first of `small_cases` if the input names none.
const Case& case_of(const std::string& input);

/// The path of a new file. Some file systems wait for the disk when one file replaces another.
std::string fresh_file(const std::string& path, const std::string& contents);

/// Picks among ways to run an input.
std::uint64_t hash_of(std::string_view input);

/// Runs it within bounds, in one of the ways that `fiber run` has: `way` picks which. What would take much
/// memory is only checked.
void run_bounded(const launch::Launch& launch, const isa::Listing& listing, std::uint64_t way);

}  // namespace fiber::fuzz
