#pragma once

#include <string>

#include "models/check/weak_bits.hpp"
#include "models/control/static_check.hpp"
#include "models/exec/functional.hpp"
#include "tb/unit/compiler/support.hpp"

namespace fiber::control {

using compiler::error_of;
using compiler::source_path;

/// Its first statement is on line 7.
inline isa::Listing listing_of(const std::string& body, const std::string& target) {
  return isa::parse_listing(".fasm 1\n.target " + target +
                                "\n.kernel k\n.registers 168\n.shared 4096\n.parameter 0x0 8\n" + body +
                                "\n.end\n",
                            "k.fasm");
}

inline std::string found_on_any_path(const exec::Program& program) {
  const std::vector<Weakness> found = check_all_paths(program);
  return found.empty() ? "" : describe(found.front(), program);
}

/// Runs the first CTA.
inline std::string found_by_running(exec::Grid& grid) {
  const Code code(grid.program);
  const std::unique_ptr<exec::ObserverFactory> check = check::weak_bits_check(grid.program, code);
  return error_of([&] {
    exec::run_functional(grid,
                         {.wanted = [](std::uint64_t cta) { return cta == 0; }, .observers = check.get()});
  });
}

}  // namespace fiber::control
