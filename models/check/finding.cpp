#include "models/check/finding.hpp"

#include <fmt/core.h>

#include "models/isa/fasm.hpp"

namespace fiber::check {
namespace {

std::string text_of(const Site& site, const exec::Program& program) {
  const isa::Statement& statement = program.text.statements[site.pc];
  std::string place = fmt::format("{}:{}", program.file, statement.line);
  if (statement.source.line != 0)
    place = fmt::format("{}:{} ({})", statement.source.file, statement.source.line, place);
  return fmt::format("\n  {}: weft {} {}\n      {}", place, site.weft, site.action, isa::to_text(statement));
}

}  // namespace

KernelFault fault_of(const Finding& finding, const exec::Program& program, const exec::Cta& cta) {
  const isa::SourceLine& source = program.text.statements[finding.later.pc].source;
  const Place place = source.line != 0 ? Place{source.file, source.line} : program.place_of(finding.later.pc);
  return {place,
          fmt::format("{}, in CTA ({}, {}, {}){}{}\n  hint: {}", finding.cause, cta.index.x, cta.index.y,
                      cta.index.z, finding.earlier ? text_of(*finding.earlier, program) : "",
                      text_of(finding.later, program), finding.hint)};
}

}  // namespace fiber::check
