#include "tools/cli/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/kernel_fit.hpp"
#include "models/launch/signature.hpp"
#include "tools/cli/kernel.hpp"
#include "tools/import/draft.hpp"
#include "tools/import/import.hpp"
#include "tools/report/table.hpp"

namespace fiber::cli {
namespace {

/// What became of the launch file.
struct LaunchOutcome {
  bool written = false;
  std::string problem;  ///< why the draft does not run, or why the user's own file does not fit
};

const isa::KernelText& kernel_to_draft(const ImportOptions& options, const isa::Listing& listing) {
  if (!options.entry.empty()) return launch::find_kernel(listing, options.entry, options.cubin, {});
  return *std::ranges::max_element(listing.kernels, {},
                                   [](const isa::KernelText& kernel) { return kernel.statements.size(); });
}

bool holds_users_work(const std::string& path) {
  if (!is_file(path)) return false;
  const std::string text = read_file(path);
  return !text.empty() && !import::is_untouched_draft(text);
}

std::string misfit_of(const ImportOptions& options, const isa::Listing& listing,
                      const isa::KernelText& wanted) {
  try {
    const launch::Launch launch = launch::read_launch(options.launch);
    if (const std::string named = canonical_path(launch.kernel);
        named != canonical_path(options.output) && named != canonical_path(options.cubin))
      throw InputError({launch.file}, fmt::format("its kernel is {}, not {}", launch.kernel, options.output));
    const isa::KernelText& kernel =
        launch::find_kernel(listing, launch.entry, listing.file, launch.entry_place);
    if (!options.entry.empty() && &kernel != &wanted) {
      throw InputError(launch.entry_place,
                       fmt::format("its entry is {}, not {}", quote(launch::source_name(kernel.name)),
                                   quote(options.entry)));
    }
    launch::check_fit(launch, kernel);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

LaunchOutcome provide_launch(const ImportOptions& options, const isa::Listing& listing,
                             const isa::KernelText& kernel) {
  if (holds_users_work(options.launch)) return {false, misfit_of(options, listing, kernel)};
  const std::filesystem::path listing_path =
      std::filesystem::path(canonical_path(options.output))
          .lexically_relative(canonical_path(path_beside(options.launch, ".")));
  const import::Draft draft = import::draft_launch(listing, kernel, listing_path);
  write_file(options.launch, draft.text);
  return {true, draft.problem};
}

std::string describe(const LaunchOutcome& outcome, const std::string& file, const isa::KernelText& kernel) {
  std::string text;
  if (outcome.written) {
    text = fmt::format("Drafted {}, for {}. {}\n", file, launch::source_name(kernel.name),
                       outcome.problem.empty() ? "It runs as it is; DECIDE marks what is guessed."
                                               : "DECIDE marks what is guessed. As it is, it does not run:");
  } else {
    text = fmt::format("Kept {}, which is not an untouched draft; remove it for a new one. {}\n", file,
                       outcome.problem.empty() ? "It fits the kernel." : "It does not fit the kernel.");
  }
  if (outcome.problem.empty()) return text;
  for (const std::string_view line : split(outcome.problem, '\n')) text += fmt::format("  {}\n", line);
  return text;
}

bool has_source_lines(const isa::KernelText& kernel) {
  return std::ranges::any_of(kernel.statements,
                             [](const isa::Statement& statement) { return statement.source.line != 0; });
}

report::Report listing_report(const isa::Listing& listing) {
  report::Table table("lrrrrr");
  table.add({"kernel", "instructions", "registers", "shared bytes", "local bytes", "parameters"});
  std::vector<report::Json> kernels;
  for (const isa::KernelText& kernel : listing.kernels) {
    table.add({launch::source_name(kernel.name), report::grouped(kernel.statements.size()),
               report::grouped(kernel.registers), report::grouped(kernel.shared_bytes),
               report::grouped(kernel.local_bytes), report::grouped(kernel.parameters.size())});
    kernels.push_back(report::Json()
                          .set("name", kernel.name)
                          .set("source_name", launch::source_name(kernel.name))
                          .set("instructions", kernel.statements.size())
                          .set("registers", kernel.registers)
                          .set("shared_bytes", kernel.shared_bytes)
                          .set("local_bytes", kernel.local_bytes)
                          .set("parameters", kernel.parameters.size()));
  }
  const std::string_view architecture = isa::name_of(listing.architecture);
  return {report::new_report()
              .set("listing", listing.file)
              .set("architecture", architecture)
              .set("kernels", kernels),
          fmt::format("Wrote {}, for {}\n{}", listing.file, architecture, table.text())};
}

}  // namespace

report::Report import_command(const ImportOptions& options, FileUses& files) {
  if (!options.entry.empty() && options.launch.empty()) throw InputError({}, "--entry requires --launch");
  files.reads(options.cubin);
  files.writes(options.output);
  files.writes(options.launch);
  files.check();
  check_listing_name(options.output);
  isa::Listing listing = import::import_cubin(options.cubin);
  listing.file = options.output;
  const isa::KernelText& kernel = kernel_to_draft(options, listing);
  write_file(options.output, isa::to_text(listing));
  report::Report report = listing_report(listing);
  if (options.launch.empty()) return report;

  if (!has_source_lines(kernel))
    report.text += "The cubin has no source lines. With nvcc's -lineinfo, reports would name them.\n";
  const LaunchOutcome outcome = provide_launch(options, listing, kernel);
  report.text += describe(outcome, options.launch, kernel);
  report.json.set("launch", report::Json()
                                .set("file", options.launch)
                                .set("written", outcome.written)
                                .set("problem", outcome.problem.empty() ? report::Json() : outcome.problem));
  return report;
}

}  // namespace fiber::cli
