// What the mangled name of a C++ kernel or variable tells.
#pragma once

#include <string>
#include <vector>

#include "models/isa/listing.hpp"
#include "models/launch/array.hpp"

namespace fiber::launch {

struct ParameterType {
  std::string text;       ///< "float const*"; empty if the name does not tell
  unsigned pointers = 0;  ///< 2 for a `float**`
  std::string base;       ///< "float": without pointers, extents and qualifiers
  /// Of `base`, if that is a number or one of CUDA's vectors of numbers.
  const DataType* number = nullptr;
  unsigned components = 1;  ///< 4 for a float4

  [[nodiscard]] bool is_tensor_map() const { return base == "CUtensorMap_st"; }
};

/// "ns::scale<float, 4>" for a mangled name; any other name as it is.
std::string source_name(const std::string& symbol);

/// One for each of the kernel's parameters.
std::vector<ParameterType> parameter_types(const isa::KernelText& kernel);

/// The indices of the symbols that `name` may mean: the symbol itself or, failing that, its source name with
/// or without its namespaces and template arguments. Spaces do not count.
std::vector<std::size_t> symbols_named(const std::string& name, const std::vector<std::string>& symbols);

/// The name that is easiest to read, of those that mean only that symbol.
std::string readable_name(const std::string& symbol, const std::vector<std::string>& symbols);

}  // namespace fiber::launch
