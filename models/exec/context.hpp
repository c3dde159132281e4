// What an instruction's semantics see of the machine: operands as whole vectors.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "models/base/lane_loops.hpp"
#include "models/exec/machine.hpp"

namespace fiber::exec {

/// A 64-bit value in each lane.
struct WideLanes {
  Lanes low;
  Lanes high;

  [[nodiscard]] std::uint64_t operator[](unsigned lane) const {
    return std::uint64_t{high[lane]} << 32 | low[lane];
  }
  void set(unsigned lane, std::uint64_t value) {
    low[lane] = static_cast<std::uint32_t>(value);
    high[lane] = static_cast<std::uint32_t>(value >> 32);
  }
};

/// Whether an operand has one value for all lanes.
inline bool is_scalar(const isa::Operand& source) {
  return source.kind != isa::OperandKind::kSharedRegister &&
         (source.kind != isa::OperandKind::kRegister || source.index == isa::kRZ);
}

/// One instruction of one weft, whose `pc` has already moved on. The uniform datapath runs the same semantics
/// as the vector one: a uniform source reads the same in all lanes, and a uniform destination takes the
/// first.
struct Context {
  Machine& machine;
  Cta& cta;
  Weft& weft;
  Effects& effects;
  Cycle now = 0;
  std::span<const StagedRegister> staged;
  unsigned pc = 0;
  LaneMask lanes = 0;  ///< active, and with a true guard; never none

  /// Word `word` of a register, uniform register, constant or immediate, without its signs and selectors.
  /// A register is read in place, so a write to it shows.
  [[nodiscard]] const Lanes& read(const isa::Operand& source, unsigned word = 0) const {
    const bool is_vector =
        source.kind == isa::OperandKind::kRegister || source.kind == isa::OperandKind::kSharedRegister;
    return is_vector ? source_register(source, word) : broadcast_scalar(source, word);
  }
  /// Its high word is zero if the operand is one word wide.
  [[nodiscard]] WideLanes read_wide(const isa::Operand& source) const;
  /// The first lane's value, inverted if the operand says so.
  [[nodiscard]] std::uint32_t read_scalar(const isa::Operand& source) const;
  /// An R or V register, or the R in brackets, in place.
  [[nodiscard]] const Lanes& source_register(const isa::Operand& source, unsigned word = 0) const {
    if (source.kind == isa::OperandKind::kSharedRegister) return shared_register(source, word);
    return source.index == isa::kRZ ? kZeroLanes : machine.registers_[address_in_window(source) + word];
  }
  /// Room for a value that lasts to the end of the instruction.
  [[nodiscard]] Lanes& temporary() const {
    return machine.temporaries_[machine.next_temporary_++ % machine.temporaries_.size()];
  }
  /// Faults unless the bank holds the bytes.
  [[nodiscard]] const std::uint8_t* constant(unsigned bank, std::uint64_t offset, unsigned bytes) const;
  [[nodiscard]] LaneMask test(const isa::Operand& predicate) const {
    const auto& file =
        predicate.kind == isa::OperandKind::kPredicate ? weft.predicates : weft.uniform_predicates;
    return predicate.invert ? ~file[predicate.index] : file[predicate.index];
  }

  /// These change only `lanes`.
  void write(const isa::Operand& destination, const Lanes& value, unsigned word = 0) {
    if (Lanes* whole = whole_register(destination)) return copy_lanes(whole[word], value);
    write_with_care(destination, value, word);
  }
  void write_wide(const isa::Operand& destination, const WideLanes& value);
  void set(const isa::Operand& predicate, LaneMask value) {
    if (predicate.index == isa::kPT) return;
    if (predicate.kind == isa::OperandKind::kUniformPredicate) {
      weft.uniform_predicates[predicate.index] = has_lane(value, first_lane()) ? kAllLanes : 0;
    } else {
      LaneMask& target = weft.predicates[predicate.index];
      target = (value & lanes) | (target & ~lanes);
    }
  }

  /// The destination, to change in place, if it is an R register and all lanes take part. Else null.
  [[nodiscard]] Lanes* whole_register(const isa::Operand& destination) const {
    if (lanes != kAllLanes || destination.kind != isa::OperandKind::kRegister ||
        destination.index == isa::kRZ)
      return nullptr;
    return &machine.registers_[address_in_window(destination)];
  }

  /// All the registers of an R operand other than RZ, to change in place in every lane.
  [[nodiscard]] std::span<Lanes> registers_of(const isa::Operand& operand) const {
    return {&machine.registers_[address_in_window(operand)], operand.width};
  }

  /// Which of the SM's registers an R or V operand starts at.
  [[nodiscard]] unsigned address_of(const isa::Operand& operand) const;
  [[nodiscard]] unsigned first_lane() const { return std::countr_zero(lanes); }
  [[nodiscard]] const Program& program() const { return machine.grid().program; }
  [[nodiscard]] Origin origin() const { return {&program(), pc, weft.id}; }

  /// Throws a KernelFault that names the instruction and the weft.
  [[noreturn]] void fault(const std::string& cause) const;

 private:
  [[nodiscard]] unsigned address_in_window(const isa::Operand& operand) const {
    const unsigned row = weft.window + operand.index;
    if (!weft.has_window || row + operand.width > weft.window_end) fault_outside_window(operand);
    return weft.subpartition * kRegistersPerSubpartition + row;
  }
  void write_with_care(const isa::Operand& destination, const Lanes& value, unsigned word);
  [[nodiscard]] const Lanes& shared_register(const isa::Operand& source, unsigned word) const;
  [[nodiscard]] const Lanes& broadcast_scalar(const isa::Operand& source, unsigned word) const;
  [[noreturn]] void fault_outside_window(const isa::Operand& operand) const;
};

}  // namespace fiber::exec
