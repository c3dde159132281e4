// Tensors whose values go through shared memory, because registers cannot bring them to their readers. Their
// bits stay in the bitmap.
#pragma once

#include <string>
#include <vector>

#include "tools/compiler/pool_access.hpp"
#include "tools/compiler/target.hpp"
#include "tools/compiler/uniform_values.hpp"

namespace fiber::compiler {

/// Either way elements are in row-major order, and a weft's access has no bank conflict.
enum class SharedOrder : std::uint8_t {
  kLanes,      ///< up to four words of a lane lie together, for the widest loads and stores
  kRegisters,  ///< the lanes of a word lie together, as a core matrix of `wgmma` does
};

void move_to_shared(Tensor& tensor, std::string why, SharedOrder order = SharedOrder::kLanes);

/// After localise_writes: moves the tensors that have no home and, on an SM with no crossbar, those that a
/// weft may read from another subpartition.
void fall_back(const Function& function, Pool& pool, const Target& target);

/// After allocate_pool: gives each of them bytes for the phases in which it is live, among those that the
/// compiler adds to the kernel's shared memory, and says so in its map.
void place_in_shared(Pool& pool, const Target& target, isa::KernelText& kernel, std::vector<TensorMap>& maps);

/// Of lane 0's word, in bytes from the start of the added shared memory.
Linear shared_offset(const Tensor& tensor, const std::vector<Sum>& subscripts, unsigned word);

}  // namespace fiber::compiler
