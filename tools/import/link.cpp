#include "tools/import/link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "models/base/error.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/isa/addresses.hpp"

namespace fiber::import {
namespace {

constexpr std::string_view kText = ".text.";
constexpr std::string_view kConstants = ".nv.constant";
constexpr unsigned kVariableAlignment = 1024;
constexpr unsigned kDriverDefaultStack = 1024;

class Linker {
 public:
  Linker(isa::KernelText& kernel, const Cubin& cubin, const Functions& functions, const std::string& file)
      : kernel_(kernel),
        cubin_(cubin),
        functions_(functions),
        place_{file},
        zeros_offset_(round_up(cubin.global_data.size(), kVariableAlignment)) {}

  void run() {
    place_function(kernel_.name);
    relocate_code();
    for (auto& [bank, bytes] : kernel_.constant_banks) {
      if (bank == isa::kAddressesBank && !reads_bank(bank)) continue;
      const std::string shared = fmt::format("{}{}", kConstants, bank);
      const std::string own = shared + "." + kernel_.name;
      relocate_data(cubin_.relocations.contains(own) ? own : shared, bytes);
    }
    if (uses_globals_) add_globals();
    relocate_code();
    name_variables();
    if (grows_its_stack()) kernel_.local_bytes += kDriverDefaultStack;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(place_, cause); }

  [[nodiscard]] std::span<const Relocation> relocations_of(const std::string& section) const {
    const auto found = cubin_.relocations.find(section);
    return found == cubin_.relocations.end() ? std::span<const Relocation>{} : found->second;
  }

  [[nodiscard]] bool reads_bank(unsigned bank) const {
    return std::ranges::any_of(kernel_.statements, [&](const isa::Statement& statement) {
      return std::ranges::any_of(statement.operands, [&](const isa::OperandText& operand) {
        return operand.kind == isa::OperandKind::kConstant && operand.bank == bank;
      });
    });
  }

  /// The cubin counts no stack for recursion or alloca. They show as changes to the stack pointer, R1, beyond
  /// the two that load it and make the kernel's frame.
  [[nodiscard]] bool grows_its_stack() const {
    return std::ranges::count_if(kernel_.statements, [](const isa::Statement& statement) {
             return !statement.operands.empty() &&
                    statement.operands[0].kind == isa::OperandKind::kRegister &&
                    statement.operands[0].index == 1;
           }) > 2;
  }

  /// Returns the index of its first instruction.
  std::size_t place_function(const std::string& name) {
    const auto [start, is_new] = starts_.try_emplace(name, kernel_.statements.size());
    if (!is_new) return start->second;
    const auto code = functions_.find(name);
    if (code == functions_.end()) fail("nvdisasm shows no code for " + quote(name));
    kernel_.statements.insert(kernel_.statements.end(), code->second.begin(), code->second.end());
    unrelocated_.push_back(name);
    // A kernel's own count leaves out the functions that only the module's data leads to, as a vtable does.
    if (const auto registers = cubin_.registers.find(name); registers != cubin_.registers.end())
      kernel_.registers = std::max(kernel_.registers, registers->second);
    return start->second;
  }

  std::uint64_t address_of(const Relocation& relocation) {
    std::string_view section = relocation.section;
    if (consume(section, kText)) {
      return place_function(std::string(section)) * isa::kInstructionBytes + relocation.value;
    }
    if (section.starts_with(".nv.global")) {
      uses_globals_ = true;
      return isa::kGlobalsAddress + (section == ".nv.global" ? zeros_offset_ : 0) + relocation.value;
    }
    if (section.starts_with(kConstants)) {
      const bool generic = relocation.kind == Relocation::Kind::kGenericAddress;
      return (generic ? isa::constant_bank_address(isa::kVariablesBank) : 0) + relocation.value;
    }
    const auto* function = std::ranges::find(isa::kDriverFunctions, relocation.symbol);
    if (function == isa::kDriverFunctions.end()) {
      fail(fmt::format("{} refers to {}, which is neither in the cubin nor supported", quote(kernel_.name),
                       quote(relocation.symbol)));
    }
    return isa::driver_function_address(function - isa::kDriverFunctions.begin());
  }

  void relocate_data(const std::string& section, std::vector<std::uint8_t>& bytes) {
    for (const Relocation& relocation : relocations_of(section)) {
      std::uint64_t value = 0;
      if (bytes.size() < sizeof value || relocation.offset > bytes.size() - sizeof value) {
        fail("the cubin is damaged: a relocation lies outside " + quote(section));
      }
      if (relocation.adds_to_contents) std::memcpy(&value, &bytes[relocation.offset], sizeof value);
      value += address_of(relocation);
      std::memcpy(&bytes[relocation.offset], &value, sizeof value);
    }
  }

  /// A call keeps its label. Half of an address takes the place of "32@lo(x)" or "32@hi(x)".
  void relocate_instruction(std::size_t index, const Relocation& relocation) {
    const std::uint64_t address = address_of(relocation);
    if (index >= kernel_.statements.size()) fail("the cubin is damaged: a relocation lies outside the code");
    for (isa::OperandText& operand : kernel_.statements[index].operands) {
      if (operand.kind != isa::OperandKind::kName || !operand.name.starts_with("32@")) continue;
      const unsigned shift = operand.name.starts_with("32@hi") ? 32 : 0;
      operand = {.kind = isa::OperandKind::kInteger, .value = static_cast<std::uint32_t>(address >> shift)};
    }
  }

  void relocate_code() {
    while (!unrelocated_.empty()) {
      const std::string name = unrelocated_.back();
      unrelocated_.pop_back();
      for (const Relocation& relocation : relocations_of(std::string(kText) + name)) {
        relocate_instruction(starts_[name] + relocation.offset / isa::kInstructionBytes, relocation);
      }
    }
  }

  void add_globals() {
    std::vector<std::uint8_t>& data = kernel_.global_data = cubin_.global_data;
    relocate_data(".nv.global.init", data);
    kernel_.global_bytes = cubin_.zeroed_bytes == 0 ? data.size() : zeros_offset_ + cubin_.zeroed_bytes;
    while (!data.empty() && data.back() == 0) data.pop_back();
  }

  /// The names that start with `$` or `__` are nvcc's own: strings, and the tables of its library.
  void name_variables() {
    for (const Symbol& object : cubin_.objects) {
      const bool is_constant = object.section == fmt::format("{}{}", kConstants, isa::kVariablesBank);
      if (!is_constant && !(uses_globals_ && object.section.starts_with(".nv.global"))) continue;
      if (object.name.starts_with('$') || object.name.starts_with("__") || object.bytes == 0) continue;
      const std::uint64_t offset = object.offset + (object.section == ".nv.global" ? zeros_offset_ : 0);
      kernel_.variables.push_back(
          {object.name, is_constant, static_cast<unsigned>(offset), static_cast<unsigned>(object.bytes)});
    }
  }

  isa::KernelText& kernel_;
  const Cubin& cubin_;
  const Functions& functions_;
  Place place_;
  std::size_t zeros_offset_;  ///< of the variables that have no initial value
  std::map<std::string, std::size_t> starts_;
  std::vector<std::string> unrelocated_;
  bool uses_globals_ = false;
};

}  // namespace

void link(isa::KernelText& kernel, const Cubin& cubin, const Functions& functions, const std::string& file) {
  Linker(kernel, cubin, functions, file).run();
}

}  // namespace fiber::import
