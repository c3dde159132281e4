#include "tb/fuzz/readers/target.hpp"

#include <fmt/core.h>

#include "models/base/error.hpp"
#include "models/base/text.hpp"

namespace fiber::fuzz {

Depth Target::attempt(const std::string& input) {
  try {
    run(input);
    return Depth::kPassed;
  } catch (const Error& error) {
    const std::string message = error.what();
    require(!message.starts_with("error:"), "the message names no file: " + message);
    return error.status() == ExitStatus::kKernelFault ? Depth::kFaulted : Depth::kRefused;
  } catch (const Finding&) {
    throw;
  } catch (const std::exception& error) {
    throw Finding(fmt::format("internal error: {}", error.what()));
  }
}

std::unique_ptr<Target> target_named(const std::string& name) {
  const std::map<std::string, std::unique_ptr<Target> (*)()> makers{{"fasm", fasm_target},
                                                                    {"cubin", cubin_target},
                                                                    {"npy", npy_target},
                                                                    {"launch", launch_target},
                                                                    {"config", config_target}};
  std::vector<std::string> names;
  for (const auto& [known, make] : makers) {
    if (known == name) return make();
    names.push_back(known);
  }
  throw InputError({}, "there is no reader " + quote(name) + did_you_mean(name, names));
}

std::map<Depth, unsigned> attempt_seeded(Target& target, unsigned inputs) {
  constexpr unsigned kMostMutations = 3;
  const std::vector<std::string> seeds = target.seeds();
  std::map<Depth, unsigned> depths;
  for (unsigned index = 0; index < inputs; ++index) {
    Random random(index);
    std::string input = seeds[random() % seeds.size()];
    for (unsigned i = 0; i <= index % kMostMutations; ++i) target.mutate(input, random);
    try {
      ++depths[target.attempt(input)];
    } catch (const Finding& finding) {
      throw Finding(fmt::format("{}\nin input {}:\n{}", finding.what(), index, input));
    }
  }
  return depths;
}

}  // namespace fiber::fuzz
