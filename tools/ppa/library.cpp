#include "tools/ppa/library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/ppa/liberty_syntax.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::ppa {
namespace {

std::string read_liberty_text(const std::string& path) {
  if (!path.ends_with(".gz")) return read_text_file(path);
  auto gzip = toolchain::run_process({toolchain::require_program("gzip", "gzip"), "-dc", "--", path});
  if (gzip.status != 0) {
    std::erase(gzip.err, '\n');
    throw InputError({path}, fmt::format("cannot unpack it\n  {}", gzip.err));
  }
  return std::move(gzip.out);
}

double number(const LibertyNode& attribute) { return parse_real(attribute.value()).value_or(0); }

/// What files must agree on to be merged.
std::string units_and_corner(const LibertyNode& library) {
  std::string result;
  for (const char* kind : {"time_unit", "capacitive_load_unit", "leakage_power_unit", "voltage_unit"}) {
    for (const std::string_view value : library.child(kind).values) result += fmt::format("{} ", value);
  }
  return fmt::format("{}at {} V", result, number(library.child("nom_voltage")));
}

double femtofarads_in_unit(const std::string& path, const LibertyNode& library) {
  const LibertyNode& unit = library.child("capacitive_load_unit");
  if (unit.values.size() != 2) throw InputError({path}, "the library states no capacitive_load_unit");
  const bool pico = unit.values[1].starts_with('p') || unit.values[1].starts_with('P');
  return number(unit) * (pico ? 1000 : 1);
}

std::vector<const LibertyNode*> pins(const LibertyNode& cell, std::string_view direction) {
  std::vector<const LibertyNode*> result;
  for (const LibertyNode& pin : cell.children) {
    if (pin.kind == "pin" && pin.child("direction").value() == direction) result.push_back(&pin);
  }
  return result;
}

struct BufferCandidate {
  Buffer buffer;
  double area = 0;
  double max_load = 0;
};

std::optional<BufferCandidate> as_buffer(const LibertyNode& cell, double unit_ff) {
  const auto inputs = pins(cell, "input");
  const auto outputs = pins(cell, "output");
  if (inputs.size() != 1 || outputs.size() != 1 || cell.child("dont_use").value() == "true") return {};
  std::string function(outputs[0]->child("function").value());
  std::erase_if(function, [](char c) { return c == '(' || c == ')' || c == ' '; });
  if (function != inputs[0]->value()) return {};
  return BufferCandidate{{std::string(cell.value()), function, std::string(outputs[0]->value()),
                          number(inputs[0]->child("capacitance")) * unit_ff},
                         number(cell.child("area")),
                         number(outputs[0]->child("max_capacitance"))};
}

class Merger {
 public:
  void add(const std::string& path) {
    const std::string text = read_liberty_text(path);
    const LibertyNode root = parse_liberty(path, text);
    const bool first = units_.empty();
    if (first) {
      units_ = units_and_corner(root);
      library_.name = root.value();
    } else if (units_and_corner(root) != units_) {
      throw InputError(
          {path}, fmt::format("it uses {}, but the files before it use {}", units_and_corner(root), units_));
    }
    const double unit_ff = femtofarads_in_unit(path, root);
    for (const LibertyNode& node : root.children) {
      if (node.kind == "cell") {
        add_cell(path, node, unit_ff);
      } else if (node.is_group) {
        add_template(path, node);
      } else if (first) {
        header_ += fmt::format("{};\n", node.text);
      }
    }
  }

  Library finish(const std::string& path) && {
    if (std::ranges::none_of(library_.cells, [](const auto& cell) { return cell.second.is_flip_flop; })) {
      throw InputError(
          {path}, "the library has no flip-flop\n  hint: if it comes in several files, name their folder");
    }
    if (buffers_.empty()) throw InputError({path}, "the library has no buffer");
    // A middling one: the strongest of those up to twice the size of the smallest.
    const double limit = 2 * std::ranges::min(buffers_, {}, &BufferCandidate::area).area;
    std::erase_if(buffers_, [&](const BufferCandidate& candidate) { return candidate.area > limit; });
    library_.buffer = std::ranges::max(buffers_, {}, &BufferCandidate::max_load).buffer;
    library_.text = fmt::format("library (cells) {{\n{}{}}}\n", header_, cells_);
    return std::move(library_);
  }

 private:
  void add_cell(const std::string& path, const LibertyNode& node, double unit_ff) {
    Cell cell{.area_um2 = number(node.child("area")), .is_flip_flop = node.child("ff").is_group};
    for (const LibertyNode* pin : pins(node, "output")) cell.outputs.emplace_back(pin->value());
    if (!library_.cells.emplace(node.value(), cell).second) {
      throw InputError(
          {path, node.line},
          fmt::format("cell {} is defined twice\n  hint: a folder must hold the files of one corner",
                      quote(node.value())));
    }
    if (const auto candidate = as_buffer(node, unit_ff)) buffers_.push_back(*candidate);
    cells_.append(node.text).push_back('\n');
  }

  /// Files repeat their templates, often with other default indices; tables that bring their own do not mind.
  void add_template(const std::string& path, const LibertyNode& node) {
    const std::string axes =
        fmt::format("{} {}", node.child("variable_1").value(), node.child("variable_2").value());
    const auto [known, is_new] = templates_.emplace(fmt::format("{} {}", node.kind, node.value()), axes);
    if (is_new) header_.append(node.text).push_back('\n');
    if (known->second != axes) {
      throw InputError({path, node.line},
                       fmt::format("template {} has other axes in an earlier file", quote(node.value())));
    }
  }

  Library library_;
  std::string units_;
  std::string header_;
  std::string cells_;
  std::map<std::string, std::string> templates_;
  std::vector<BufferCandidate> buffers_;
};

}  // namespace

std::vector<std::string> liberty_files(const std::string& path) {
  if (!is_folder(path)) return {path};
  std::vector<std::string> files;
  for (const std::string& name : names_in(path)) {
    if (name.ends_with(".lib") || name.ends_with(".lib.gz"))
      files.push_back(fmt::format("{}/{}", path, name));
  }
  if (files.empty()) throw InputError({path}, "the folder holds no .lib or .lib.gz file");
  return files;
}

Library read_library(const std::string& path) {
  Merger merger;
  for (const std::string& file : liberty_files(path)) merger.add(file);
  return std::move(merger).finish(path);
}

}  // namespace fiber::ppa
