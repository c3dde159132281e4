#include "models/exec/context.hpp"

#include <fmt/core.h>

#include <cstring>

#include "models/isa/fasm.hpp"

namespace fiber::exec {
namespace {

using isa::Operand;
using isa::OperandKind;

[[noreturn]] void fault_unset_base(const Context& context, std::string_view instruction) {
  context.fault(fmt::format("SETFIBERNUM woke it, and it has run no {} since", instruction));
}

[[noreturn]] void fault_remote_write(const Context& context, const Operand& operand, unsigned address) {
  context.fault(fmt::format(
      "remote write: V{} at view {} is register {}, in subpartition {}, and the weft is in subpartition {}\n"
      "  hint: write a register of the weft's own subpartition, and let the other weft read it",
      operand.index, context.weft.view, address, address / kRegistersPerSubpartition,
      context.weft.subpartition));
}

[[noreturn]] void fault_remote_read(const Context& context, const Operand& operand, unsigned address) {
  context.fault(fmt::format(
      "remote read: V{} at view {} is register {}, in subpartition {}, and the weft is in subpartition {}\n"
      "  hint: this SM shares registers only within a subpartition; compile the kernel for it, with "
      "--set fiber.sharing=subpartition",
      operand.index, context.weft.view, address, address / kRegistersPerSubpartition,
      context.weft.subpartition));
}

std::uint32_t scalar_word(const Context& context, const Operand& source, unsigned word) {
  if (source.kind == OperandKind::kUniformRegister) {
    return source.index == isa::kURZ ? 0 : context.weft.uniform[source.index + word];
  }
  if (source.kind != OperandKind::kConstant) return static_cast<std::uint32_t>(source.value >> 32 * word);
  std::uint32_t value = 0;
  std::memcpy(&value, context.constant(source.bank, source.value + sizeof value * word, sizeof value),
              sizeof value);
  return value;
}

}  // namespace

unsigned Context::address_of(const Operand& operand) const {
  if (operand.kind != OperandKind::kSharedRegister) return address_in_window(operand);
  if (!weft.has_view) fault_unset_base(*this, "SETVIEW");
  return (weft.view + operand.index) % kVectorRegisters;
}

void Context::fault_outside_window(const Operand& operand) const {
  if (!weft.has_window) fault_unset_base(*this, "SETWINDOW");
  if (weft.registers != 0) {
    fault(fmt::format("R{} is beyond the {} registers that the weft holds of its CTA's pool",
                      operand.index + operand.width - 1, weft.registers));
  }
  fault(fmt::format("R{} at window {} is outside the {} registers of its subpartition",
                    operand.index + operand.width - 1, weft.window, kRegistersPerSubpartition));
}

const Lanes& Context::shared_register(const Operand& source, unsigned word) const {
  const unsigned address = address_of(source) + word;
  if (!machine.grid().remote_reads && address / kRegistersPerSubpartition != weft.subpartition)
    fault_remote_read(*this, source, address);
  for (const StagedRegister& copy : staged) {
    if (copy.address == address) return *copy.value;
  }
  return machine.registers_[address];
}

const std::uint8_t* Context::constant(unsigned bank, std::uint64_t offset, unsigned bytes) const {
  const ConstantBanks& banks = machine.constants_;
  const std::uint64_t size = bank < banks.size() ? banks[bank].size() : 0;
  if (offset >= size || bytes > size - offset) {
    fault(fmt::format("c[{:#x}][{:#x}] is beyond the {} bytes of its bank", bank, offset, size));
  }
  return &banks[bank][offset];
}

const Lanes& Context::broadcast_scalar(const Operand& source, unsigned word) const {
  Lanes& value = temporary();
  value.fill(scalar_word(*this, source, word));
  return value;
}

WideLanes Context::read_wide(const Operand& source) const {
  WideLanes value;
  copy_lanes(value.low, read(source));
  copy_lanes(value.high, source.width > 1 ? read(source, 1) : kZeroLanes);
  return value;
}

std::uint32_t Context::read_scalar(const Operand& source) const {
  const std::uint32_t value = read(source)[first_lane()];
  return source.invert ? ~value : value;
}

void Context::write_with_care(const Operand& destination, const Lanes& value, unsigned word) {
  if (destination.kind == OperandKind::kUniformRegister) {
    if (destination.index != isa::kURZ) weft.uniform[destination.index + word] = value[first_lane()];
    return;
  }
  if (destination.kind == OperandKind::kRegister && destination.index == isa::kRZ) return;
  const unsigned address = address_of(destination);
  if (address / kRegistersPerSubpartition != weft.subpartition)
    fault_remote_write(*this, destination, address);
  Lanes& target = machine.registers_[address + word];
  copy_lanes(target, select(lanes, value, target));
}

void Context::write_wide(const Operand& destination, const WideLanes& value) {
  write(destination, value.low);
  if (destination.width > 1) write(destination, value.high, 1);
}

void Context::fault(const std::string& cause) const { origin().fault(cta, cause); }

void Origin::fault(const Cta& cta, const std::string& cause) const {
  const std::size_t first_line = std::min(cause.find('\n'), cause.size());
  throw KernelFault(program->place_of(pc),
                    fmt::format("{}\n  in weft {} of CTA ({}, {}, {}), at {}{}", cause.substr(0, first_line),
                                weft, cta.index.x, cta.index.y, cta.index.z,
                                isa::to_text(program->text.statements[pc]), cause.substr(first_line)));
}

}  // namespace fiber::exec
