// Which lanes of a CTA's registers hold garbage, and what they would hold had the garbage been different.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/check/trial.hpp"

namespace fiber::check {

/// In one, all unwritten bits are zeros. In the other they are the opposite of what they are in this run.
inline constexpr unsigned kOtherWorlds = 2;

/// A read of a register that nothing has written.
struct FirstRead {
  unsigned weft = 0;
  unsigned pc = 0;
  Name name;
  std::optional<unsigned> left_by;  ///< the weft whose R register it was before a SETFIBERNUM
};

/// What has been computed from such a read.
struct Taint {
  LaneMask lanes = 0;  ///< those that differ in some other world
  FirstRead source;
  std::array<Lanes, kOtherWorlds> others{};
};

class Definedness {
 public:
  Definedness(const exec::Machine& machine, const exec::Cta& cta);

  /// The lanes that are unwritten or tainted.
  [[nodiscard]] LaneMask suspect(const exec::Weft& weft, Name name) const {
    const unsigned slot = slot_of(weft, name);
    return is_leftover(weft, name, slot) ? kAllLanes : suspect_[slot];
  }
  [[nodiscard]] LaneMask unwritten(const exec::Weft& weft, Name name) const;
  [[nodiscard]] Lanes value_in(unsigned world, const exec::Weft& weft, Name name) const;
  /// Where the garbage in some of those lanes, which this step reads, comes from.
  [[nodiscard]] FirstRead source_of(const exec::Step& step, Name name, LaneMask lanes) const;

  void define(const exec::Weft& weft, Name name, LaneMask lanes) {
    const unsigned slot = slot_of(weft, name);
    if (slot < holders_.size()) change_holder(weft, name, slot);
    suspect_[slot] &= is_uniform(name) ? 0 : ~lanes;
  }
  /// After `define`. It replaces the register's earlier taint.
  void taint(const exec::Weft& weft, Name name, const Taint& taint);
  /// The registers of that file from `first` on.
  void forget(const exec::Weft& weft, Name first);
  /// At a SETFIBERNUM: what a weft has written as R is no longer another's to read as R.
  void end_phase();

 private:
  static constexpr unsigned kUniformSlots = isa::kURZ + 1;
  static constexpr unsigned kPredicateSlots = isa::kPT + 1;
  static constexpr unsigned kScalarSlots = kUniformSlots + 2 * kPredicateSlots;
  static constexpr unsigned kOwnSlots = isa::kRZ + 1;

  /// The weft that last wrote one of a FIBER kernel's registers, if it named it R.
  struct Holder {
    std::optional<std::uint8_t> weft;
    bool earlier_phase = false;
  };

  static bool is_uniform(Name name) {
    return name.file == control::File::kUniform || name.file == control::File::kUniformPredicate;
  }

  /// Without FIBER a weft's registers are its own wherever USETMAXREG moves them, so they go by number.
  [[nodiscard]] unsigned slot_of(const exec::Weft& weft, Name name) const {
    const unsigned scalars = vector_slots_ + weft.id * kScalarSlots;
    switch (name.file) {
      case control::File::kUniform: return scalars + name.index;
      case control::File::kPredicate: return scalars + kUniformSlots + name.index;
      case control::File::kUniformPredicate: return scalars + kUniformSlots + kPredicateSlots + name.index;
      default: return holders_.empty() ? weft.id * kOwnSlots + name.index : address_of(weft, name);
    }
  }
  [[nodiscard]] bool is_leftover(const exec::Weft& weft, Name name, unsigned slot) const {
    return slot < holders_.size() && holders_[slot].earlier_phase && name.file == control::File::kVector &&
           holders_[slot].weft != weft.id;
  }
  [[nodiscard]] const Taint* taint_of(const exec::Weft& weft, Name name) const;
  void change_holder(const exec::Weft& weft, Name name, unsigned slot);

  const exec::Machine& machine_;
  std::vector<Holder> holders_;
  unsigned vector_slots_;
  std::vector<LaneMask> suspect_;
  std::unordered_map<unsigned, Taint> taints_;  ///< each holds only in the lanes that are still suspect
};

}  // namespace fiber::check
