#include "models/launch/inputs.hpp"

#include <algorithm>
#include <cstring>

#include "models/exec/machine.hpp"
#include "models/isa/addresses.hpp"
#include "models/launch/kernel_fit.hpp"
#include "models/launch/npy.hpp"
#include "models/launch/random.hpp"

namespace fiber::launch {
namespace {

/// Copies the first `period` bytes over the rest.
void repeat_start(std::span<std::uint8_t> bytes, std::size_t period) {
  for (std::size_t done = period; done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
}

struct Fill {
  const Buffer& buffer;

  std::vector<std::uint8_t> operator()(Zeros /*fill*/) const {
    return std::vector<std::uint8_t>(buffer.bytes());
  }

  /// It may hold addresses, so `write_patterns` writes it once every buffer is mapped.
  std::vector<std::uint8_t> operator()(const Value& /*pattern*/) const { return (*this)(Zeros{}); }

  std::vector<std::uint8_t> operator()(Constant constant) const {
    std::vector<std::uint8_t> bytes(buffer.bytes());
    std::memcpy(bytes.data(), &constant.bits, buffer.type.bytes);
    repeat_start(bytes, buffer.type.bytes);
    return bytes;
  }

  std::vector<std::uint8_t> operator()(const NpyFile& file) const {
    return read_npy(file.path, buffer.type, buffer.shape);
  }

  template <class Bound>
  std::vector<std::uint8_t> operator()(const Random<Bound>& random) const {
    return random_bytes(buffer, random);
  }
};

void write_tensor_map(const TensorMap& map, const exec::GlobalMemory& memory, std::uint8_t* to) {
  exec::TensorMap placed = map.layout;
  placed.address += memory.buffers()[map.buffer].address;
  const exec::TensorMap::Words words = encode(placed);
  std::memcpy(to, words.data(), sizeof words);
}

void write_tensor_maps(const Launch& launch, exec::GlobalMemory& memory) {
  for (std::size_t buffer = 0; buffer < launch.buffers.size(); ++buffer) {
    std::uint64_t address = memory.buffers()[buffer].address;
    for (const std::size_t map : launch.buffers[buffer].tensor_maps) {
      write_tensor_map(launch.tensor_maps[map], memory, memory.find(address, kTensorMapBytes));
      address += kTensorMapBytes;
    }
  }
}

void write_value(const Value& value, const Launch& launch, const exec::GlobalMemory& memory,
                 std::uint8_t* to) {
  std::memset(to, 0, value.bytes);
  for (const Field& field : value.fields) {
    if (field.kind == Field::Kind::kTensorMap) {
      write_tensor_map(launch.tensor_maps[field.index], memory, to + field.offset);
    } else if (field.kind == Field::Kind::kContents) {
      std::ranges::copy(memory.buffers()[field.index].bytes, to + field.offset);
    } else {
      const bool is_address = field.kind == Field::Kind::kAddress;
      const std::uint64_t bits = field.bits + (is_address ? memory.buffers()[field.index].address : 0);
      std::memcpy(to + field.offset, &bits, field.bytes);
    }
  }
}

void write_patterns(const Launch& launch, exec::GlobalMemory& memory) {
  for (std::size_t i = 0; i < launch.buffers.size(); ++i) {
    const auto* pattern = std::get_if<Value>(&launch.buffers[i].fill);
    if (pattern == nullptr) continue;
    const std::span<std::uint8_t> bytes = memory.from(memory.buffers()[i].address);
    write_value(*pattern, launch, memory, bytes.data());
    repeat_start(bytes, pattern->bytes);
  }
}

/// `bytes` grows to hold it.
void place_value(const Value& value, const Launch& launch, const exec::GlobalMemory& memory,
                 std::vector<std::uint8_t>& bytes, std::size_t offset) {
  bytes.resize(std::max<std::size_t>(bytes.size(), offset + value.bytes));
  write_value(value, launch, memory, &bytes[offset]);
}

void pass_values(const Launch& launch, exec::Grid& grid) {
  isa::KernelText& kernel = grid.program.text;
  for (std::size_t i = 0; i < launch.arguments.size(); ++i)
    place_value(launch.arguments[i], launch, grid.memory, grid.parameters, kernel.parameters[i].offset);
  for (const Setting& setting : launch.variables) {
    const isa::Variable& variable = find_variable(kernel, setting);
    place_value(setting.value, launch, grid.memory,
                variable.is_constant ? kernel.constant_banks[isa::kVariablesBank] : kernel.global_data,
                variable.offset);
  }
}

/// A machine refuses a CTA that no SM can hold. Asking it first spares the making of the buffers.
void check_resources(exec::Grid& grid) {
  const exec::Machine machine(grid, nullptr);
  grid.memory = {};
}

}  // namespace

std::vector<std::uint8_t> initial_contents(const Buffer& buffer) {
  return std::visit(Fill{buffer}, buffer.fill);
}

exec::Grid build_grid(const Launch& launch, const isa::Listing& listing) {
  const isa::KernelText& kernel = find_kernel(listing, launch.entry, launch.kernel, launch.entry_place);
  check_fit(launch, kernel);
  exec::Grid grid{.program = exec::decode(listing, kernel),
                  .ctas = launch.grid,
                  .block = launch.block,
                  .dynamic_shared_bytes = launch.dynamic_shared_bytes};
  check_resources(grid);
  for (const Buffer& buffer : launch.buffers) grid.memory.map(buffer.name, initial_contents(buffer));
  write_patterns(launch, grid.memory);
  write_tensor_maps(launch, grid.memory);
  pass_values(launch, grid);
  return grid;
}

}  // namespace fiber::launch
