// Constant memory: bank 0 as the driver fills it, and the banks that come with the kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::exec {

struct Grid;

/// Where shared and local memory appear among generic addresses.
inline constexpr std::uint64_t kSharedWindow = 0x7e00'0000'0000;
inline constexpr std::uint64_t kLocalWindow = 0x7e01'0000'0000;
inline constexpr std::uint64_t kWindowBytes = std::uint64_t{1} << 24;

/// What the system takes of each CTA's shared memory.
inline constexpr unsigned kReservedSharedBytes = 1024;

/// By bank number.
using ConstantBanks = std::vector<std::vector<std::uint8_t>>;

ConstantBanks constant_banks(const Grid& grid);

/// Gives generic addresses to the kernel's variables and parameters, unless they have them already.
void map_module(Grid& grid, const ConstantBanks& banks);

/// Whether the kernel, its parameters or the driver's known fields give these bytes a value.
bool is_defined_constant(isa::Architecture architecture, const isa::KernelText& kernel, unsigned bank,
                         std::uint64_t offset, unsigned bytes);

/// A CTA's static shared memory, its dynamic after that, and last what the compiler added.
std::uint64_t own_shared_bytes(const Grid& grid);

/// For an error about too many bytes: a further line on the compiler's share of them, if it has one.
std::string added_shared_note(const Grid& grid);

/// From sm_90a the reserve is at the start of a CTA's addresses. On sm_80 it is at their end, where only a
/// kernel that asks for its place can find it.
bool sees_reserved_shared(const Grid& grid);

/// A thread's stack runs from local address 0 up to this.
unsigned stack_bytes(const isa::KernelText& kernel);

}  // namespace fiber::exec
