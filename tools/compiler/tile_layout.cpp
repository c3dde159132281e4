#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tools/compiler/pool_fallback.hpp"
#include "tools/compiler/pool_layout.hpp"
#include "tools/compiler/tiles.hpp"

namespace fiber::compiler {
namespace {

bool is_tile(const Access& access) { return access.mark == marks::Kind::kTile; }

bool has_tiles(const Pool& pool, unsigned tensor) {
  return std::ranges::any_of(
      pool.accesses, [&](const Access& access) { return access.tensor == tensor && is_tile(access); });
}

/// Empty if the tile that starts at that element is one run.
std::string_view flaw_of(const Tensor& tensor, unsigned first, unsigned elements) {
  const unsigned start = register_of(tensor.layout, tensor.subscripts_of(first));
  bool dense = start % alignment_of(elements * tensor.words) == 0;
  for (unsigned i = 0; i < elements; ++i) {
    const unsigned reg = register_of(tensor.layout, tensor.subscripts_of(first + i));
    if (reg / kRegistersPerSubpartition != start / kRegistersPerSubpartition) {
      return "is written from more than one subpartition\n"
             "  hint: let one weft write all of a tile; those of other k-steps may come from other wefts";
    }
    dense &= reg == start + i * tensor.words;
  }
  return dense ? ""
               : "is not one aligned run of registers\n"
                 "  hint: give a tile constant subscripts inside, by unrolling, or use elements of 16 bytes";
}

void check_tile(const Tensor& tensor, const Access& tile, const Place& place) {
  Elements used;
  for (const Use& use : tile.uses) used |= use.elements;
  const unsigned elements = tensor.elements(tile.subscripts.size());
  for (unsigned first = 0; first < tensor.elements(); first += elements) {
    const std::string_view flaw = used.test(first) ? flaw_of(tensor, first, elements) : "";
    if (flaw.empty()) continue;
    throw InputError(place, fmt::format("this B, in the pool at line {}, {}", tensor.source.line, flaw));
  }
}

}  // namespace

void place_tiles(Pool& pool, const Target& target) {
  for (unsigned t = 0; t < pool.tensors.size(); ++t) {
    Tensor& tensor = pool.tensors[t];
    if ((tensor.homes && target.crossbar) || !has_tiles(pool, t)) continue;
    move_to_shared(tensor,
                   tensor.homes ? "a wgmma reads its B in four subpartitions, and this SM has no crossbar"
                                : tensor.why_homeless,
                   SharedOrder::kRegisters);
  }
}

void check_tiles(const Function& function, const Pool& pool) {
  for (const Access& access : pool.accesses) {
    const Tensor& tensor = pool.tensors[access.tensor];
    if (is_tile(access) && tensor.homes) check_tile(tensor, access, access.op(function).place());
  }
}

// A register's 32 lanes are one core matrix, and the two of each 8 columns lie side by side.
void compute_descriptor(Function& function, const Pool& pool, const Access& tile, UniformValues& uniforms,
                        std::vector<Op>& ops) {
  constexpr unsigned kUnitBytes = 16;
  constexpr unsigned kLeadingOffset = marks::kTileStrideBytes / 2 / kUnitBytes << 16;
  const Op& mark = tile.op(function);
  const OpMaker make = function.maker_for(mark);
  const Formula offset{.linear = shared_offset(pool.tensors[tile.tensor], tile.subscripts, 0)};
  const isa::OperandText added = uniforms.operand_for(offset, mark, tile.block, ops);
  const auto temporary = [&] { return uniform_register(function.add_tuple(File::kUniform)); };
  const isa::OperandText zero = uniform_register(isa::kURZ);
  const isa::OperandText start = temporary();
  const isa::OperandText address = temporary();
  const isa::OperandText word = temporary();
  ops.push_back(
      make("ULDC", {start, {.kind = isa::OperandKind::kConstant, .value = isa::kAddedSharedConstant}}));
  ops.push_back(make("UIADD3", {address, start, added, zero}));
  ops.push_back(make("ULEA.HI", {word, address, immediate(kLeadingOffset), zero,
                                 immediate(32 - std::countr_zero(kUnitBytes))}));
  ops.push_back(make("MOV", {mark.operand(0), word}, mark.text().guard));
  ops.back().set_kills(mark.kills());
}

void fence_tile_write(const Function& function, const Pool& pool, const Access& write, std::vector<Op>& ops) {
  if (!has_tiles(pool, write.tensor)) return;
  const auto earlier = std::find_if(ops.rbegin(), ops.rend(), [](const Op& op) {
    return !op.pure() && op.op_class() != isa::OpClass::kStore && op.op_class() != isa::OpClass::kLoad;
  });
  if (earlier != ops.rend() && earlier->mnemonic() == "FENCE.VIEW.ASYNC.S")
    ops.erase(std::prev(earlier.base()));
  ops.push_back(function.maker_for(write.op(function))("FENCE.VIEW.ASYNC.S", {}));
}

}  // namespace fiber::compiler
