#include <algorithm>
#include <tuple>

#include "tools/compiler/passes.hpp"
#include "tools/compiler/products_in_flight.hpp"

namespace fiber::compiler {
namespace {

using isa::OpClass;

void add_once(const Run& run, std::vector<Run>& runs) {
  const auto is_same = [&](const Run& other) {
    return other.index == run.index && other.width == run.width && other.written == run.written;
  };
  if (std::ranges::none_of(runs, is_same)) runs.push_back(run);
}

/// The registers of the products that follow a WARPGROUP.ARRIVE, up to the next one. Earlier accesses to them
/// must stay above it.
std::vector<Run> fenced_by(const Function& function, unsigned block, std::size_t arrive) {
  std::vector<Run> runs;
  // Returns whether it met the next fence.
  const auto scan = [&](unsigned b, std::size_t from) {
    const std::vector<Op>& ops = function.blocks[b].ops;
    for (std::size_t at = from; at < ops.size(); ++at) {
      if (ops[at].op_class() == OpClass::kGroupArrive) return true;
      if (ops[at].op_class() != OpClass::kGroupMatrix) continue;
      for (const Run& run : runs_in_flight(ops[at])) add_once(run, runs);
    }
    return false;
  };
  if (!scan(block, arrive + 1)) {
    std::ignore = function.reach(function.blocks[block].successors, [&](unsigned b) { return scan(b, 0); });
  }
  return runs;
}

}  // namespace

void hold_products(Function& function) {
  const ProductsInFlight products(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    std::vector<Op>& ops = function.blocks[b].ops;
    for (std::size_t at = 0; at < ops.size(); ++at) {
      if (ops[at].op_class() == OpClass::kGroupArrive) ops[at].hold(fenced_by(function, b, at));
      if (ops[at].op_class() == OpClass::kGroupWait) ops[at].hold(products.released_by(ops[at]));
    }
  }
}

}  // namespace fiber::compiler
