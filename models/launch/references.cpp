#include "models/launch/references.hpp"

#include <fmt/core.h>

#include "models/base/text.hpp"
#include "models/exec/functional.hpp"
#include "models/launch/inputs.hpp"

namespace fiber::launch {
namespace {

exec::GlobalMemory outputs_of(const Reference& reference, const ListingLoader& load, std::uint64_t limit) {
  try {
    exec::Grid grid = build_grid(*reference.launch, load(*reference.launch));
    exec::run_functional(grid, {.max_weft_instructions = limit});
    return std::move(grid.memory);
  } catch (const Error& error) {
    std::string cause =
        fmt::format("{}, which gives the expected output, does not run", reference.launch->file);
    for (const std::string_view line : split(error.what(), '\n')) cause += fmt::format("\n  {}", line);
    if (error.status() == ExitStatus::kBadInput) throw InputError(reference.place, cause);
    throw Error(error.status(), reference.place, cause);
  }
}

}  // namespace

void run_references(Launch& launch, const ListingLoader& load, std::uint64_t max_weft_instructions) {
  for (const Reference& reference : launch.references) {
    const exec::GlobalMemory memory = outputs_of(reference, load, max_weft_instructions);
    for (const auto& [ours, theirs] : reference.buffers) {
      if (auto& expect = launch.buffers[ours].expect) expect->bytes = memory.buffers()[theirs].bytes;
    }
  }
}

}  // namespace fiber::launch
