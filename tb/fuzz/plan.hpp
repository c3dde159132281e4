// A random producer/consumer program (docs/fuzzing.md), as one sequence of steps for all of its roles.
//
// Each role runs the steps that it has a part in. Since they all keep the one order, no graph of links can
// deadlock, and the host finds the result by going through the steps with no protocol at all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::fuzz {

using Words = std::vector<std::uint32_t>;

inline constexpr unsigned kInputWords = 1024;
inline constexpr unsigned kMaxBurst = 3;
inline constexpr unsigned kMaxRounds = 9;

struct Role {
  unsigned first = 0;
  unsigned wefts = 1;
  unsigned values = 1;                    ///< that each fiber keeps in registers
  bool declared = true;                   ///< with fiber::role, and not a plain `if`
  std::optional<unsigned> fetches_stash;  ///< of that earlier scene
};

enum class Protocol : std::uint8_t {
  kChannel,
  kChannelArray,  ///< one channel for each writer and the reader that `rotation` gives it
  kOwnBits,       ///< a pool under its own bits, for one reader
  kTokens,        ///< a pool, and a row of tokens for each slot
  kStages,        ///< shared memory, and a channel with no payload
};

/// How a channel is called: send and receive; produce and consume; acquire, publish and release.
enum class Form : std::uint8_t { kValue, kLambda, kAcquire };

/// What a reader does with an element.
enum class Use : std::uint8_t { kAdd, kXor, kFloat, kDivergent, kMatrix };

/// A loop over the elements of a share or a slot, in row-major order, wrapping round.
struct Walk {
  enum class Start : std::uint8_t { kZero, kIndex, kData };

  Start start = Start::kZero;
  unsigned count = 1;
  bool unrolled = true;
};

struct Link {
  unsigned from = 0;  ///< a role
  unsigned to = 0;
  Protocol protocol = Protocol::kChannel;
  Form form = Form::kAcquire;
  unsigned slots = 1;
  std::string_view type;
  unsigned words = 1;          ///< in that type
  std::vector<unsigned> tile;  ///< the extents of one writer's share
  unsigned rotation = 0;       ///< writer i fills share i + rotation
  unsigned ahead = 0;          ///< items that are sent before the first round, and received after the last
  bool lags = false;           ///< a reader releases a slot only once it has the next
  bool bursts = false;  ///< the writer's data says how many items it sends, and each says if more follow
  bool takes = true;    ///< or only waits
  Walk writing;
  Walk reading;
  Use use = Use::kAdd;

  [[nodiscard]] unsigned share_elements() const;
};

struct Step {
  enum class Kind : std::uint8_t { kLoad, kBranch, kLoop, kShuffle, kUniformBranch, kTransfer };

  Kind kind = Kind::kLoad;
  unsigned subject = 0;  ///< a link for kTransfer, or else a role
  unsigned salt = 0;
  bool conditional = false;  ///< it runs in the rounds where input `salt` + round is odd
};

/// One division of the wefts into roles, which go through the steps in each round.
struct Scene {
  enum class Entry : std::uint8_t { kSetFiberNum, kBarrier, kNone };
  enum class Rounds : std::uint8_t { kConstant, kParameter, kData };

  Entry entry = Entry::kSetFiberNum;
  unsigned wefts = 1;
  bool keeps = false;  ///< each fiber brings a value from before the entry
  Rounds rounds_from = Rounds::kConstant;
  unsigned rounds = 1;  ///< the constant, or the input that gives them
  unsigned unroll = 1;
  std::vector<Role> roles;
  std::vector<Link> links;
  std::vector<Step> steps;
  std::optional<unsigned> stasher;  ///< a role that leaves its results in a pool, with no bits

  /// The writers that share a slot.
  [[nodiscard]] unsigned shares(const Link& link) const;
};

/// The kernel is `name(const unsigned* in, unsigned* out, unsigned rounds)`. Each scene has an output for
/// each of its fibers.
struct Plan {
  std::uint64_t seed = 0;
  std::string name;
  isa::Architecture architecture = isa::Architecture::kSm80;
  std::vector<std::string> settings;  ///< of the machine, each KEY=VALUE
  unsigned launch_wefts = 1;
  unsigned rounds = 1;
  Words input;
  std::vector<Scene> scenes;
};

/// The same on any host. Even seeds are for Ampere, and odd ones for Hopper.
Plan draw_plan(std::uint64_t seed);

/// The kernel, which needs prelude.cuh before it.
std::string cuda_of(const Plan& plan);

Words expected_output(const Plan& plan);

}  // namespace fiber::fuzz
