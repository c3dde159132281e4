// A library of standard cells: what the flow itself must know of it, and its text for the tools.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace fiber::ppa {

struct Cell {
  double area_um2 = 0;
  bool is_flip_flop = false;
  std::vector<std::string> outputs;
};

/// Drives the inputs of a unit, loads its outputs, and builds its fan-out trees.
struct Buffer {
  std::string cell;
  std::string input;
  std::string output;
  double input_ff = 0;
};

struct Library {
  std::string name;
  std::string text;  ///< one plain Liberty file, which is all that the tools read
  std::map<std::string, Cell, std::less<>> cells;
  Buffer buffer;
};

/// `path` itself, or the .lib and .lib.gz files in that folder. Throws InputError if there are none.
std::vector<std::string> liberty_files(const std::string& path);

/// Merges the files under the header of the first. Throws InputError.
Library read_library(const std::string& path);

}  // namespace fiber::ppa
