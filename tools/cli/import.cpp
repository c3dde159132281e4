#include "tools/cli/import.hpp"

#include <fmt/core.h>

#include "models/base/files.hpp"
#include "models/isa/fasm.hpp"
#include "tools/import/import.hpp"
#include "tools/report/table.hpp"

namespace fiber::cli {

report::Report import_command(const ImportOptions& options, FileUses& files) {
  files.reads(options.cubin);
  files.writes(options.output);
  files.check();
  const isa::Listing listing = import::import_cubin(options.cubin);
  write_file(options.output, isa::to_text(listing));

  report::Table table("lrrrrr");
  table.add({"kernel", "instructions", "registers", "shared bytes", "local bytes", "parameters"});
  std::vector<report::Json> kernels;
  for (const isa::KernelText& kernel : listing.kernels) {
    table.add({kernel.name, report::grouped(kernel.statements.size()), report::grouped(kernel.registers),
               report::grouped(kernel.shared_bytes), report::grouped(kernel.local_bytes),
               report::grouped(kernel.parameters.size())});
    kernels.push_back(report::Json()
                          .set("name", kernel.name)
                          .set("instructions", kernel.statements.size())
                          .set("registers", kernel.registers)
                          .set("shared_bytes", kernel.shared_bytes)
                          .set("local_bytes", kernel.local_bytes)
                          .set("parameters", kernel.parameters.size()));
  }
  const std::string_view architecture = isa::name_of(listing.architecture);
  return {report::new_report()
              .set("listing", options.output)
              .set("architecture", architecture)
              .set("kernels", kernels),
          fmt::format("Wrote {}, for {}\n{}", options.output, architecture, table.text())};
}

}  // namespace fiber::cli
