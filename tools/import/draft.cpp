#include "tools/import/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "models/base/files.hpp"
#include "models/exec/functional.hpp"
#include "models/launch/inputs.hpp"
#include "tools/import/draft_text.hpp"
#include "tools/toolchain/folders.hpp"
#include "tools/toolchain/hash.hpp"

namespace fiber::import {
namespace {

/// In the order of trying: one tile of a usual problem, smaller ones, and room for sizes that are compiled
/// in.
constexpr std::array<Guess, 5> kSizes{
    {{256, 1 << 18}, {64, 1 << 18}, {16, 1 << 18}, {256, 1 << 22}, {1, 1 << 22}}};
constexpr std::uint64_t kMaxTrialBytes = 256 * kMebibyte;
constexpr std::uint64_t kMaxWeftInstructions = 1 << 18;
constexpr std::uint64_t kMaxTrialInstructions = 1 << 22;  ///< after which no new guess is tried
constexpr unsigned kRegistersOfLargestBlock = 64;
constexpr unsigned kSharedStep = 1024;

bool reads(const isa::KernelText& kernel, std::string_view special_register) {
  return std::ranges::any_of(kernel.statements, [&](const isa::Statement& statement) {
    return std::ranges::count(statement.operands, special_register, &isa::OperandText::name) != 0;
  });
}

/// In the order of trying.
std::vector<exec::Dim3> blocks_for(const isa::KernelText& kernel) {
  if (const auto& block = kernel.required_block) return {{(*block)[0], (*block)[1], (*block)[2]}};
  std::vector<exec::Dim3> blocks{{256}, {128}, {64}, {32}};
  if (reads(kernel, "SR_TID.Y")) {
    blocks = {{16, 16}, {32, 8}, {32, 4}, {8, 8}};
    // A tile in shared memory mostly has a thread for each element, and too many threads overrun it.
    if (kernel.shared_bytes != 0 && kernel.registers <= kRegistersOfLargestBlock)
      blocks.insert(blocks.begin(), {32, 32});
  }
  if (reads(kernel, "SR_TID.Z")) blocks = {{8, 8, 4}, {4, 4, 4}};
  if (kernel.max_threads == 0) return blocks;
  std::erase_if(blocks, [&](const exec::Dim3& block) { return block.count() > kernel.max_threads; });
  // A kernel with bounds is mostly written for just that many threads, and fewer might leave out a role.
  if (blocks.empty() || blocks.front().y == 1) return {{kernel.max_threads}};
  return blocks;
}

/// A kernel waits for just the bytes that its boxes hold, so those come first.
std::vector<Guess> sizes_for(const isa::KernelText& kernel) {
  std::vector<Guess> sizes{kSizes.front()};
  if (std::ranges::count(kernel.statements, "UTMALDG", &isa::Statement::opcode) != 0) {
    for (const unsigned rows : {128, 192, 256, 32}) sizes.emplace_back(kSizes.front()).box_rows = rows;
  }
  sizes.insert(sizes.end(), kSizes.begin() + 1, kSizes.end());
  return sizes;
}

/// CUDA's limits for a block, less what the kernel has already.
unsigned most_dynamic_bytes(isa::Architecture architecture, const isa::KernelText& kernel) {
  const unsigned limit = (architecture == isa::Architecture::kSm80 ? 163 : 227) * 1024;
  return (limit - std::min(limit, kernel.shared_bytes)) / kSharedStep * kSharedStep;
}

bool has_only_dynamic_shared(const isa::KernelText& kernel) {
  return kernel.shared_bytes == 0 &&
         std::ranges::any_of(kernel.statements, [](const isa::Statement& statement) {
           const std::string& opcode = statement.opcode;
           return opcode.starts_with("LDS") || opcode.starts_with("STS") || opcode == "ATOMS" ||
                  opcode == "SYNCS";
         });
}

class Search {
 public:
  Search(const isa::Listing& listing, const isa::KernelText& kernel)
      : listing_(listing), kernel_(kernel), most_shared_(most_dynamic_bytes(listing.architecture, kernel)) {}

  /// The first guess that runs; failing that, the likeliest, and `problem` says how that one ends.
  Guess best(std::string& problem) {
    Guess likeliest = kSizes.front();
    likeliest.block = blocks_for(kernel_).front();
    likeliest.dynamic_shared_bytes = has_only_dynamic_shared(kernel_) ? most_shared_ : 0;
    try {
      for (const Guess& size : sizes_for(kernel_)) {
        if (const std::optional<Guess> guess = first_that_runs(size)) return *guess;
      }
      if (const std::optional<exec::Grid> grid = grid_of(likeliest)) run(*grid, likeliest);
    } catch (const Error& error) {
      // An InputError, such as an unsupported instruction, ends the search: no other guess would mend it.
      problem = error.what();
    }
    return likeliest;
  }

 private:
  std::optional<Guess> first_that_runs(Guess guess) {
    const std::vector<exec::Dim3> blocks = blocks_for(kernel_);
    guess.block = blocks.front();
    if (instructions_ > kMaxTrialInstructions) return std::nullopt;
    const std::optional<exec::Grid> grid = grid_of(guess);
    for (const unsigned shared : {0U, most_shared_}) {
      for (const exec::Dim3& block : blocks) {
        if (!grid || instructions_ > kMaxTrialInstructions) return std::nullopt;
        guess.block = block;
        guess.dynamic_shared_bytes = shared;
        if (runs(*grid, guess)) return with_least_shared(*grid, guess);
      }
    }
    return std::nullopt;
  }

  Guess with_least_shared(const exec::Grid& grid, Guess guess) {
    unsigned too_few = 0;
    while (guess.dynamic_shared_bytes > too_few + kSharedStep) {
      Guess less = guess;
      less.dynamic_shared_bytes = (too_few + guess.dynamic_shared_bytes) / 2 / kSharedStep * kSharedStep;
      (runs(grid, less) ? guess.dynamic_shared_bytes : too_few) = less.dynamic_shared_bytes;
    }
    return guess;
  }

  /// Through the very text that the user gets. None if the buffers would be too large.
  [[nodiscard]] std::optional<exec::Grid> grid_of(const Guess& guess) const {
    // The listing is at hand, so the file names itself as its kernel.
    const std::string name = "draft.toml";
    write_file(folder_.path(name), draft_text(listing_, kernel_, name, guess));
    const launch::Launch launch = launch::read_launch(folder_.path(name));
    std::uint64_t bytes = 0;
    for (const launch::Buffer& buffer : launch.buffers) bytes += buffer.bytes();
    if (bytes > kMaxTrialBytes && guess.elements != kSizes.front().elements) return std::nullopt;
    return launch::build_grid(launch, listing_);
  }

  void run(exec::Grid grid, const Guess& guess) {
    grid.block = guess.block;
    grid.dynamic_shared_bytes = guess.dynamic_shared_bytes;
    exec::run_functional(grid,
                         {.max_weft_instructions = kMaxWeftInstructions,
                          .observer = [this](unsigned /*pc*/, const exec::Effects&) { ++instructions_; }});
  }

  bool runs(const exec::Grid& grid, const Guess& guess) {
    try {
      run(grid, guess);
      return true;
    } catch (const KernelFault&) {
      return false;
    }
  }

  const isa::Listing& listing_;
  const isa::KernelText& kernel_;
  unsigned most_shared_;
  toolchain::TemporaryFolder folder_;
  std::uint64_t instructions_ = 0;
};

std::string first_line_for(std::string_view rest) {
  constexpr std::size_t kDigits = 12;
  return fmt::format(
      "# A draft by `fiber import`, which replaces it only while the rest has the checksum {}.\n",
      toolchain::sha256(rest).substr(0, kDigits));
}

}  // namespace

Draft draft_launch(const isa::Listing& listing, const isa::KernelText& kernel,
                   const std::string& listing_path) {
  Draft draft;
  const Guess guess = Search(listing, kernel).best(draft.problem);
  const std::string rest =
      "# DECIDE marks what the cubin does not tell.\n\n" + draft_text(listing, kernel, listing_path, guess);
  draft.text = first_line_for(rest) + rest;
  return draft;
}

bool is_untouched_draft(std::string_view text) {
  const std::size_t rest = text.find('\n') + 1;
  return text.substr(0, rest) == first_line_for(text.substr(rest));
}

}  // namespace fiber::import
