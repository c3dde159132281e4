// A cubin: read, linked, written and drafted for. One fixed statement stands for all that nvdisasm would
// show.
#include <elf.h>

#include <algorithm>
#include <cstring>

#include "models/base/files.hpp"
#include "models/isa/fasm.hpp"
#include "tb/fuzz/readers/mutate.hpp"
#include "tools/import/draft_text.hpp"
#include "tools/import/link.hpp"

namespace fiber::fuzz {
namespace {

/// Code and debugging data make up most of a cubin, and we read neither. So it aims at one section's header
/// or contents.
void mutate_section(std::string& bytes, Random& random) {
  Elf64_Ehdr file{};
  std::memcpy(&file, bytes.data(), std::min(bytes.size(), sizeof file));
  Elf64_Shdr section{};
  const std::uint64_t header = file.e_shoff + random() % (file.e_shnum + 1) * sizeof section;
  if (header >= bytes.size()) return mutate_bytes(bytes, random);
  bytes.copy(reinterpret_cast<char*>(&section), sizeof section, header);
  const bool contents = !one_in(3, random) && section.sh_offset < bytes.size();
  const std::uint64_t start = contents ? section.sh_offset : header;
  std::string piece = bytes.substr(start, contents ? section.sh_size : sizeof section);
  mutate_bytes(piece, random);
  bytes.replace(start, piece.size(), piece);
}

class CubinTarget : public Target {
 public:
  [[nodiscard]] std::vector<std::string> seeds() const override {
    const std::string folder = FIBER_SOURCE_DIR "/tb/unit/readers/data/";
    std::vector<std::string> seeds;
    for (const std::string& name : names_in(folder)) {
      if (name.ends_with(".cubin")) seeds.push_back(read_file(folder + name));
    }
    return seeds;
  }

  void mutate(std::string& input, Random& random) const override {
    (one_in(8, random) ? mutate_bytes : mutate_section)(input, random);
  }

 private:
  void run(const std::string& input) override {
    const import::Cubin cubin = import::parse_cubin(input, "input.cubin");
    import::Functions functions;
    for (const auto& [name, count] : cubin.instructions) functions[name].assign(count, statement_);
    isa::Listing listing{.architecture = cubin.architecture, .kernels = cubin.kernels};
    for (isa::KernelText& kernel : listing.kernels) {
      import::link(kernel, cubin, functions, "input.cubin");
      kernel.statements.resize(std::min<std::size_t>(kernel.statements.size(), 2));
    }
    const std::string text = isa::to_text(listing);
    const isa::Listing imported = isa::parse_listing(text, "input.cubin (imported)");
    require(isa::to_text(imported) == text, "the listing says other things than the cubin");
    for (const isa::KernelText& kernel : imported.kernels)
      import::draft_text(imported, kernel, "k.fasm", {256, 512});
  }

  isa::Statement statement_ = isa::parse_statement("IADD3 R1, 32@hi(x), c[0x4][0x0]");
};

}  // namespace

std::unique_ptr<Target> cubin_target() { return std::make_unique<CubinTarget>(); }

}  // namespace fiber::fuzz
