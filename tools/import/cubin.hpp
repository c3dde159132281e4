// What a cubin's ELF file says, the code aside.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::import {

/// A place that the loader fills with an address.
struct Relocation {
  /// Only a constant variable has two addresses: one in its bank, and a generic one.
  enum class Kind : std::uint8_t { kAddress, kGenericAddress };

  std::uint64_t offset = 0;  ///< of the place, in its section
  Kind kind = Kind::kAddress;
  bool adds_to_contents = false;
  std::string symbol;
  std::string section;      ///< of the symbol; empty if the cubin does not define it
  std::uint64_t value = 0;  ///< the offset in that section
};

struct Symbol {
  std::string name;
  std::string section;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct Cubin {
  isa::Architecture architecture = isa::Architecture::kSm80;
  std::vector<isa::KernelText> kernels;             ///< with no statements
  std::map<std::string, std::size_t> instructions;  ///< of each function
  std::map<std::string, unsigned> registers;        ///< of each function
  std::vector<std::uint8_t> global_data;            ///< the `__device__` variables that have an initial value
  std::uint64_t zeroed_bytes = 0;                   ///< of the others
  std::vector<Symbol> objects;                      ///< the symbols of data
  std::map<std::string, std::vector<Relocation>> relocations;  ///< by the section that they change
};

/// Whether the bytes start as an ELF file does.
bool looks_like_elf(std::string_view bytes);

/// Throws InputError unless `bytes` is a whole cubin for a supported architecture. `file` names it in
/// messages.
Cubin parse_cubin(std::string bytes, const std::string& file);

}  // namespace fiber::import
