// Where a warpgroup's matrix instruction finds an operand in shared memory.
#pragma once

#include <array>
#include <cstdint>

#include "models/exec/context.hpp"
#include "models/exec/ops/matrix_product.hpp"

namespace fiber::exec {

/// A or B, as its descriptor lays it out. It is made of core matrices, each eight rows of 16 bytes.
class SharedMatrix {
 public:
  /// A row runs along k, or if the matrix is `transposed` along m or n.
  SharedMatrix(char name, std::uint64_t descriptor, bool transposed);

  /// The fragment register of chunk `chunk` of k, for A's rows or B's columns from 8 * `group`. Faults if it
  /// is out of bounds.
  void read(const Context& context, unsigned group, unsigned chunk, Lanes& fragment) const;
  /// The addresses of that core matrix's rows.
  [[nodiscard]] std::array<std::uint32_t, kMatrixRows> rows(unsigned group, unsigned chunk) const;

 private:
  [[nodiscard]] std::uint32_t offset_of(unsigned group, unsigned chunk) const;
  [[noreturn]] void fault_beyond(const Context& context, std::uint32_t address) const;

  char name_;
  std::uint64_t descriptor_;
  bool transposed_;
  std::uint32_t start_;
  std::uint32_t leading_offset_;
  std::uint32_t stride_offset_;
  std::uint32_t base_offset_;
  unsigned swizzle_bits_;  ///< 2^this core matrices lie side by side, and their rows trade places
};

}  // namespace fiber::exec
