#include "tools/import/import.hpp"

#include <fmt/core.h>

#include "models/base/files.hpp"
#include "models/base/input_file.hpp"
#include "models/base/text.hpp"
#include "models/isa/fasm.hpp"
#include "models/isa/limits.hpp"
#include "tools/import/cubin.hpp"
#include "tools/import/disassembly.hpp"
#include "tools/import/link.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::import {
namespace {

std::string disassemble(const std::string& path) {
  // An absolute path cannot be taken for an option.
  toolchain::ProcessResult result = toolchain::run_process(
      {toolchain::require_cuda_tool("nvdisasm"), "-c", "-hex", "-gi", canonical_path(path)});
  if (result.status == 0) return std::move(result.out);
  throw InputError({path},
                   fmt::format("nvdisasm cannot read it, and ended with status {}\n  {}", result.status,
                               result.err.substr(0, result.err.find_last_not_of('\n') + 1)));
}

/// The other things that CUDA's tools make, and that are taken for a cubin.
void refuse_other_products(const std::string& path, std::string_view bytes) {
  const auto refuse = [&](std::string_view what, std::string_view command) {
    throw InputError({path}, fmt::format("it is not a cubin, but {}\n  hint: {}", what, command));
  };
  constexpr std::string_view kCompile = "`nvcc -cubin -arch=sm_90a -lineinfo FILE.cu` makes one from source";
  const std::string extract =
      fmt::format("`cuobjdump -xelf all FILE` takes its cubins out, and {}", kCompile);
  if (bytes.starts_with("\x50\xed\x55\xba")) refuse("a fatbin", extract);
  if (bytes.starts_with("!<arch>\n") ||
      (looks_like_elf(bytes) && bytes.find(".nv_fatbin") != std::string_view::npos))
    refuse("host code, a program or a library", extract);
  if (looks_like_elf(bytes) || path.ends_with(".fasm")) return;
  if (bytes.find("\n.address_size ") != std::string_view::npos)
    refuse("PTX", "`ptxas -arch=sm_90a -lineinfo FILE.ptx -o FILE.cubin` makes one");
  if (path.ends_with(".cu") || path.ends_with(".cuh") || path.ends_with(".cpp")) refuse("source", kCompile);
  if (path.ends_with(".py")) refuse("Python", "docs/triton.md shows how to save a Triton kernel's cubin");
}

/// A library is often past the limit, and its start shows what it is.
std::string read_cubin(const std::string& path) {
  if (InputFile file(path); file.bytes_left() > isa::kMaxListingBytes)
    refuse_other_products(path, file.take(isa::kMaxListingBytes));
  return read_file(path, isa::kMaxListingBytes);
}

}  // namespace

isa::Listing import_cubin(const std::string& path) {
  std::string bytes = read_cubin(path);
  refuse_other_products(path, bytes);
  const Cubin cubin = parse_cubin(std::move(bytes), path);
  auto functions = parse_disassembly(disassemble(path), path);
  for (const auto& [name, instructions] : cubin.instructions) {
    if (functions[name].size() != instructions) {
      throw InputError({path}, fmt::format("{} has {} instructions, but nvdisasm shows {}", quote(name),
                                           instructions, functions[name].size()));
    }
  }
  isa::Listing listing{.architecture = cubin.architecture, .kernels = cubin.kernels};
  for (isa::KernelText& kernel : listing.kernels) link(kernel, cubin, functions, path);
  // Reading it back numbers the lines, and holds the cubin's figures to a listing's limits.
  return isa::parse_listing(isa::to_text(listing), path + " (imported)");
}

isa::Listing load_listing(const std::string& path) {
  constexpr std::uint64_t kStartBytes = 4096;
  const std::string start = InputFile(path).take(kStartBytes);
  if (path.ends_with(".cubin") || looks_like_elf(start)) return import_cubin(path);
  refuse_other_products(path, start);
  return isa::read_listing(path);
}

}  // namespace fiber::import
