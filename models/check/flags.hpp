// Synchronisation through words of memory: locks, flags, counters, and the mbarriers of sm_80.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "models/check/clock.hpp"
#include "models/control/code.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

/// The part that an instruction may have in it. SASS does not mark a volatile access to shared memory, so a
/// flag is known by how the code uses it.
struct FlagRole {
  bool acquires = false;
  bool releases = false;
  bool strong = false;  ///< it may release in global memory too
  bool polls = false;   ///< it is meant to meet other wefts' stores, so it races with nothing
};

/// By instruction. All are plain in a kernel that has no spin loop, fence or mbarrier of sm_80.
std::vector<FlagRole> flag_roles(const exec::Program& program, const control::Code& code);

class FlagOrder {
 public:
  explicit FlagOrder(WeftClocks& clocks) : clocks_(clocks), fenced_(clocks.size()) {}

  void fence(unsigned weft) { clocks_.release(weft, fenced_[weft]); }
  void access(unsigned weft, const FlagRole& role, const exec::MemoryAccess& access);
  /// An sm_80 mbarrier's arrival that follows the weft's copies.
  void arrive_after(unsigned weft, Stamp copies, const exec::AsyncCopy& arrival);

 private:
  WeftClocks& clocks_;
  std::vector<Clock> fenced_;  ///< each weft's clock at its last MEMBAR
  /// By the word's address. Those of global memory lie above all of shared memory.
  std::unordered_map<std::uint64_t, Clock> words_;
};

}  // namespace fiber::check
