// A launch file (docs/launch-files.md), checked in itself but not yet against its kernel.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "models/base/error.hpp"
#include "models/exec/grid.hpp"
#include "models/exec/tensor_map.hpp"
#include "models/launch/array.hpp"
#include "models/launch/value.hpp"

namespace fiber::launch {

inline constexpr unsigned kTensorMapBytes = sizeof(exec::TensorMap::Words);

template <class Number>
struct Random {
  std::uint64_t seed = 0;
  Number lo = 0;
  Number hi = 0;
};

struct Zeros {};

struct Constant {
  std::uint64_t bits = 0;  ///< of each element
};

struct NpyFile {
  std::string path;
};

struct Expectation {
  std::vector<std::uint8_t> bytes;  ///< of another launch's buffer: empty until `run_references`
  double rtol = 0;
  double atol = 0;
  std::string path;  ///< of the .npy file or the launch file that gives `bytes`
};

struct Buffer {
  std::string name;
  DataType type;
  Shape shape;
  /// A `Value` is repeated to the buffer's end.
  std::variant<Zeros, Random<double>, Random<std::int64_t>, NpyFile, Constant, Value> fill;
  std::optional<Expectation> expect;
  std::vector<std::size_t> tensor_maps;  ///< indices of those that it starts with
  double sharers = 1;                    ///< SMs of a busy chip that use these very bytes

  [[nodiscard]] std::uint64_t bytes() const { return element_count(shape) * type.bytes; }
};

struct TensorMap {
  std::string name;
  std::size_t buffer = 0;  ///< an index into `Launch::buffers`
  exec::TensorMap layout;  ///< whose address is an offset into that
};

/// What the host would copy to a `__constant__` or `__device__` variable before the launch.
struct Setting {
  std::string variable;
  Value value;
};

struct Launch;

/// Another launch, whose buffers are the expected outputs once it has run.
struct Reference {
  std::shared_ptr<const Launch> launch;
  std::vector<std::pair<std::size_t, std::size_t>> buffers;  ///< the index of one of ours, and of its own
  Place place;                                               ///< where it is first named
};

struct Launch {
  std::string file;
  std::vector<std::string> bases;                 ///< the files that it inherits from
  std::string kernel;                             ///< the path of a cubin, a listing or CUDA source
  std::vector<std::string> definitions;           ///< for source: each NAME or NAME=VALUE
  std::optional<isa::Architecture> architecture;  ///< the only one that the source is for
  std::optional<std::string> entry;
  Place entry_place;
  exec::Dim3 grid;
  Place grid_place;
  exec::Dim3 block;
  Place block_place;
  unsigned dynamic_shared_bytes = 0;
  std::vector<Value> arguments;
  Place arguments_place;
  std::vector<Setting> variables;
  std::vector<Reference> references;
  std::vector<Buffer> buffers;  ///< in the file's order
  std::vector<TensorMap> tensor_maps;
  std::optional<std::uint64_t> multiply_adds;  ///< the useful ones, of the whole grid
  bool busy_chip = false;

  [[nodiscard]] bool has_source() const { return kernel.ends_with(".cu"); }
};

/// Reads the expected outputs' files too, so that no run is wasted on a bad one. Throws InputError.
Launch read_launch(const std::string& path);

/// Every file that a run of the launch reads, those of its references too.
std::vector<std::string> input_files(const Launch& launch);

}  // namespace fiber::launch
