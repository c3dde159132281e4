#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_fallback.hpp"
#include "tools/compiler/tiles.hpp"

namespace fiber::compiler {

std::vector<TensorMap> map_pool(Function& function, isa::KernelText& kernel, const Target& target) {
  Pool pool = find_accesses(function);
  if (pool.tensors.empty()) return {};
  trace_uses(function, pool);
  check_pool(function, pool);
  share_subscripts(function, pool);
  localise_writes(function, pool);
  place_tiles(pool, target);
  fall_back(function, pool, target);
  std::vector<TensorMap> maps = allocate_pool(function, pool);
  check_tiles(function, pool);
  place_in_shared(pool, target, kernel, maps);
  constexpr unsigned kFirstFreeBank = 5;  // nvcc has those below
  unsigned bank = kFirstFreeBank;
  while (kernel.constant_banks.contains(bank)) ++bank;
  TileOperands operands(function, pool);
  std::vector<std::uint8_t> tables = lower_pool(function, pool, bank);
  if (!tables.empty()) kernel.constant_banks[bank] = std::move(tables);
  operands.attach();
  reset_bits(function, pool);
  return maps;
}

}  // namespace fiber::compiler
