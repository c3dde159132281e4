// A flat netlist of library cells, on its way from Yosys to OpenSTA.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/ppa/library.hpp"

namespace fiber::ppa {

inline constexpr std::string_view kClockPort = "clk_i";

struct Pin {
  std::string name;
  std::string net;
};

struct Gate {
  std::string cell;
  std::vector<Pin> pins;
};

struct Netlist {
  std::vector<std::string> inputs;  ///< a net for each bit: "data_i[3]"
  std::vector<std::string> outputs;
  std::vector<Gate> gates;
  std::vector<std::pair<std::string, std::string>> wires;  ///< the second net is the first under another name
};

/// Reads what Yosys's `write_blif -icells -gates -conn -noalias -impltf` wrote.
Netlist read_blif(std::string_view text);

/// Puts a tree of buffers on each net but the clock that drives more than `max_fanout` pins. ABC maps one
/// module at a time and sees no flip-flops, so it misses the load of a select on 32 slices, or of a reset.
/// Every gate must be in the library.
void limit_fanout(Netlist& netlist, const Library& library, std::size_t max_fanout);

std::string to_verilog(const Netlist& netlist, std::string_view module);

}  // namespace fiber::ppa
