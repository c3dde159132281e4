#include "tools/ppa/flow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/ppa/netlist.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::ppa {
namespace {

constexpr std::size_t kMaxFanout = 12;
/// The load on each output, in inputs of the library's buffer.
constexpr double kOutputLoad = 4;

// Modules marked keep_hierarchy survive `synth -flatten`, and so are mapped once each. Yosys would make a
// relative path for ABC absolute, and ABC cannot take one with a space: hence /proc/self/cwd.
constexpr std::string_view kSynthesisScript = R"(read_verilog -sv -defer {sources}
hierarchy -check -top {top}{parameters}
proc
check -assert
synth -flatten -noabc -top {top}
check -assert
dfflibmap -liberty ../cells.lib
abc -liberty /proc/self/cwd/../cells.lib -constr /proc/self/cwd/abc.constraints -script /proc/self/cwd/abc.script
setattr -mod -unset keep_hierarchy
setattr -unset keep_hierarchy
flatten
opt_clean -purge
write_blif -icells -gates -conn -noalias -impltf mapped.blif
)";

constexpr std::string_view kAbcScript = "strash\ndch\nmap -G 250\ntopo\nbuffer -p -N 10\nupsize\ndnsize\n";

// The figures are in SI units, at a clock of 1 ns.
constexpr std::string_view kTimingScript = R"(read_liberty ../cells.lib
read_verilog netlist.v
link_design {top}
create_clock -name clock -period [sta::time_sta_ui 1e-9] [get_ports {clock}]
set inputs [lsearch -all -inline -not -exact [all_inputs] [get_ports {clock}]]
set_input_delay -clock clock 0 $inputs
set_output_delay -clock clock 0 [all_outputs]
set_driving_cell -lib_cell {buffer} $inputs
set_load [sta::capacitance_sta_ui {load_ff}e-15] [all_outputs]
foreach reset [get_ports -quiet rst_ni] {{ set_false_path -from $reset }}
set_power_activity -global -activity {activity}
report_checks -fields {{net fanout}} -digits 3
report_power
lassign [sta::design_power [sta::cmd_corner]] internal switching leakage
puts "figures [sta::worst_slack_cmd max] [expr $internal + $switching] $leakage"
)";
constexpr double kScriptPeriodPs = 1000;

std::string yosys() { return toolchain::require_program("yosys", "yosys"); }
std::string sta() { return toolchain::require_program("sta", "opensta"); }

/// The tools see copies under plain names, so that no path of the user's becomes part of a script.
std::string copy_name(std::size_t index) { return fmt::format("source{}.sv", index); }

[[noreturn]] void fail(const Place& place, const cosim::RtlUnit& unit, std::string_view tool,
                       std::string_view cause) {
  throw InputError(place, fmt::format("{} failed on the {}: {}\n  hint: --keep DIR saves its log", tool,
                                      unit.name, cause));
}

/// The first line that holds `mark`, or nothing.
std::string_view line_with(std::string_view log, std::string_view mark) {
  for (const std::string_view line : split(log, '\n')) {
    if (line.find(mark) != std::string_view::npos) return line;
  }
  return {};
}

[[noreturn]] void fail_in_yosys(const cosim::RtlUnit& unit, const toolchain::ProcessResult& result) {
  constexpr std::string_view kMark = "ERROR: ";
  std::string_view line = line_with(result.err, kMark);
  Place place{unit.sources.back()};
  if (line.empty()) fail(place, unit, "Yosys", fmt::format("it ended with status {}", result.status));
  for (std::size_t i = 0; i < unit.sources.size(); ++i) {
    if (!consume(line, copy_name(i) + ":")) continue;
    place = {unit.sources[i], static_cast<unsigned>(parse_unsigned(split(line, ':').front()).value_or(0))};
  }
  std::string cause(line.substr(line.find(kMark) + kMark.size()));
  // `check` names the problem in a warning, and only counts it in the error.
  if (const std::string_view warning = line_with(result.err, "Warning: "); !warning.empty()) {
    cause += fmt::format("\n  {}", warning);
  }
  fail(place, unit, "Yosys", cause);
}

Netlist synthesise(const cosim::RtlUnit& unit, const Library& library, const std::string& folder) {
  std::vector<std::string> copies;
  for (const std::string& source : unit.sources) {
    copies.push_back(copy_name(copies.size()));
    write_file(folder + "/" + copies.back(), read_text_file(source));
  }
  std::string parameters;
  for (const auto& [name, value] : unit.parameters) parameters += fmt::format(" -chparam {} {}", name, value);
  write_file(folder + "/synthesis.ys",
             fmt::format(fmt::runtime(kSynthesisScript), fmt::arg("sources", join(copies, " ")),
                         fmt::arg("top", unit.top), fmt::arg("parameters", parameters)));
  write_file(folder + "/abc.script", kAbcScript);
  write_file(folder + "/abc.constraints",
             fmt::format("set_driving_cell {}\nset_load {}\n", library.buffer.cell,
                         kOutputLoad * library.buffer.input_ff));
  const auto result =
      toolchain::run_in_scratch({yosys(), "-q", "-l", "synthesis.log", "-s", "synthesis.ys"}, folder);
  if (result.status != 0) fail_in_yosys(unit, result);
  return read_blif(read_file(folder + "/mapped.blif"));
}

void check_mapped(const cosim::RtlUnit& unit, const Library& library, const Netlist& netlist) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError({unit.sources.back()}, fmt::format("the {} {}", unit.name, cause));
  };
  if (netlist.gates.empty()) refuse("has no logic left after synthesis");
  if (std::ranges::count(netlist.inputs, kClockPort) == 0) refuse(fmt::format("has no input {}", kClockPort));
  for (const Gate& gate : netlist.gates) {
    const auto cell = library.cells.find(gate.cell);
    if (cell == library.cells.end()) {
      refuse(fmt::format(
          "holds a {}, which maps to no cell\n  hint: latches, tristates and black boxes cannot be costed",
          gate.cell));
    }
    if (cell->second.area_um2 <= 0)
      refuse(fmt::format("uses {}, to which the library gives no area", gate.cell));
  }
}

void analyse(const cosim::RtlUnit& unit, const Library& library, const std::string& folder,
             Measurement& into) {
  write_file(
      folder + "/timing.tcl",
      fmt::format(fmt::runtime(kTimingScript), fmt::arg("top", unit.top), fmt::arg("clock", kClockPort),
                  fmt::arg("buffer", library.buffer.cell), fmt::arg("activity", kActivity),
                  fmt::arg("load_ff", fmt::format("{:f}", kOutputLoad * library.buffer.input_ff))));
  const auto result =
      toolchain::run_process({sta(), "-no_init", "-no_splash", "-exit", "timing.tcl"}, folder);
  const std::string log = result.out + result.err;
  write_file(folder + "/timing.log", log);

  // OpenSTA goes on after an error, and exits with 0.
  if (const std::string_view error = line_with(log, "Error"); !error.empty())
    fail({}, unit, "OpenSTA", error);
  const std::vector<std::string_view> figures = words_of(line_with(log, "figures "));
  if (result.status != 0 || figures.size() != 4) {
    fail({}, unit, "OpenSTA", fmt::format("it ended with status {} and no figures", result.status));
  }
  const auto figure = [&](std::size_t i) { return parse_real(figures[i]).value_or(NAN); };
  into.period_ps = kScriptPeriodPs - figure(1) * 1e12;
  into.energy_pj = figure(2) * kScriptPeriodPs;
  into.leakage_mw = figure(3) * 1e3;
  if (!std::isnormal(into.period_ps) || into.period_ps < 1e-3)
    fail({}, unit, "OpenSTA", "it found no path to time");
  if (!std::isnormal(into.energy_pj) || into.energy_pj < 0 || !std::isfinite(into.leakage_mw)) {
    fail({}, unit, "OpenSTA", "it found no power");
  }
}

}  // namespace

std::string describe_flow() {
  std::string versions = toolchain::run_process({yosys(), "-V"}).out;
  versions += toolchain::run_process({sta(), "-version"}).out;
  if (const auto abc = toolchain::find_program("yosys-abc"))
    versions += toolchain::run_process({*abc, "-s", "-q", "version"}).out;
  return FIBER_FLOW_SHA256 + versions;
}

Measurement run_flow(const cosim::RtlUnit& unit, const Library& library, const std::string& folder) {
  Netlist netlist = synthesise(unit, library, folder);
  check_mapped(unit, library, netlist);
  limit_fanout(netlist, library, kMaxFanout);
  write_file(folder + "/netlist.v", to_verilog(netlist, unit.top));

  Measurement result{.library = library.name, .cells = static_cast<unsigned>(netlist.gates.size())};
  for (const Gate& gate : netlist.gates) {
    const Cell& cell = library.cells.at(gate.cell);
    result.area_um2 += cell.area_um2;
    result.flip_flops += cell.is_flip_flop ? 1 : 0;
  }
  analyse(unit, library, folder, result);
  return result;
}

}  // namespace fiber::ppa
