#include "tools/compiler/compile.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/isa/fasm.hpp"
#include "tools/compiler/control_check.hpp"
#include "tools/compiler/nvcc.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

/// The decoder names lines of a listing, and the user has only the source.
exec::Program decode_for_source(const isa::Listing& listing, isa::KernelText kernel) {
  for (isa::Statement& statement : kernel.statements) statement.line = statement.source.line;
  return exec::decode(listing, kernel);
}

void refuse_stack(const Function& function) {
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.opcode() != "LDL" && op.opcode() != "STL") continue;
      throw InputError(op.place(),
                       "nvcc put a variable in local memory, and fibers have no stack\n"
                       "  hint: index local arrays with constants only, by unrolling their loops");
    }
  }
}

RegisterMap rewrite_kernel(const isa::Listing& listing, isa::KernelText& kernel, const Target& target) {
  Function function(decode_for_source(listing, kernel));
  rename_webs(function);
  const unsigned pool_registers = lower_marks(function);
  hold_products(function);
  remove_dead_code(function);
  if (std::ranges::any_of(function.blocks, &Block::ends_phase)) refuse_stack(function);
  check_phases(function);
  check_uniformity(function);
  gather_lanes(function);
  rematerialise(function);
  fold_reads(function);
  remove_dead_code(function);
  sink_arithmetic(function);
  fold_writes(function);
  fill_shadows(function);
  const bool trades_registers = limit_registers(function, kernel.registers);
  allocate_registers(function);
  TensorMap pool{.registers = pool_registers, .subpartitions = {0, 1, 2, 3}};
  for (const Block& block : function.blocks) {
    if (block.ends_phase()) pool.phases.push_back(static_cast<unsigned>(pool.phases.size()));
  }
  RegisterMap map = place_windows(function, {pool}, target.wefts_per_subpartition);
  assign_scoreboards(function);
  assign_stalls(function);
  assign_reuse(function);

  map.kernel = kernel.name;
  if (trades_registers) map.launch_registers = kernel.registers;
  kernel.registers = map.launch_registers;
  kernel.statements = function.statements();
  return map;
}

}  // namespace

Compilation rewrite(const isa::Listing& marked, const Target& target) {
  Compilation result{.listing = marked};
  for (isa::KernelText& kernel : result.listing.kernels) {
    result.maps.push_back(rewrite_kernel(marked, kernel, target));
  }
  // What is checked is what a later run will read.
  result.listing = isa::parse_listing(isa::to_text(result.listing), marked.file + " (compiled)");
  for (const isa::KernelText& kernel : result.listing.kernels) {
    const std::vector<ControlFault> faults = check_control(exec::decode(result.listing, kernel));
    if (!faults.empty())
      throw std::logic_error("the compiler's control bits are too weak: " + faults.front().cause);
  }
  return result;
}

Compilation compile(const std::string& source, const Target& target,
                    const std::vector<std::string>& definitions) {
  NvccResult built = run_nvcc(source, target.architecture, definitions);
  Compilation result = rewrite(built.listing, target);
  result.warnings = std::move(built.warnings);
  return result;
}

}  // namespace fiber::compiler
