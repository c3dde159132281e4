#include "tools/cli/watched_run.hpp"

#include <fmt/core.h>

#include <exception>
#include <filesystem>

#include "models/base/files.hpp"
#include "tools/profile/page.hpp"
#include "tools/profile/trace.hpp"
#include "tools/profile/watcher.hpp"
#include "tools/report/table.hpp"

namespace fiber::cli {
namespace {

void say_what_is_traced(const std::string& file, profile::Window window, Cycle cycles, bool faulted) {
  if (window.from >= cycles) {
    fmt::print(stderr, "warning: {} is empty, since the run ended after {} cycles\n", file,
               report::grouped(cycles));
    return;
  }
  fmt::print(stderr, "{} has cycles {} to {}{}, for ui.perfetto.dev\n", file, report::grouped(window.from),
             report::grouped(std::min(window.to, cycles)),
             faulted && window.to >= cycles ? ", up to the fault" : "");
}

void simulate_traced(Run& run, const RunOptions& options, profile::Profile* profile) {
  const profile::Window window = profile::parse_window(options.trace_cycles);
  std::exception_ptr fault;
  Cycle cycles = 0;
  std::uint64_t blanks = 0;
  write_file(options.trace_file, [&](std::ostream& out) {
    profile::Trace trace(out, run.grid(), run.result().config, window);
    profile::Watcher watcher(run.grid().program, profile, &trace);
    std::string message;
    try {
      run.simulate(nullptr, &watcher);
    } catch (const KernelFault& error) {
      if (trace.cycles() == 0) {
        fmt::print(stderr, "There is no trace: the fault came before any CTA was timed. With {}, all are.\n",
                   run.result().busy_chip ? "--idle-chip" : "--set chip.sms=1");
        throw;
      }
      fault = std::current_exception();
      message = error.what();
    }
    blanks = trace.finish(message);
    cycles = trace.cycles();
  });
  if (blanks != 0)
    std::filesystem::resize_file(options.trace_file, std::filesystem::file_size(options.trace_file) - blanks);
  say_what_is_traced(options.trace_file, window, cycles, fault != nullptr);
  if (fault) std::rethrow_exception(fault);
}

}  // namespace

void simulate_watched(Run& run, const RunOptions& options) {
  if (options.html_file == "-" || options.trace_file == "-")
    throw InputError({}, "--html and --trace write files, and only --json takes '-' for standard output");
  profile::Profile profile(run.grid().program);
  const bool wants_page = !options.html_file.empty();
  if (options.trace_file.empty()) {
    profile::Watcher watcher(run.grid().program, &profile, nullptr);
    run.simulate(nullptr, &watcher);
  } else {
    simulate_traced(run, options, wants_page ? &profile : nullptr);
  }
  if (!wants_page) return;
  if (run.result().timed) return write_file(options.html_file, profile::run_page(run.result(), profile));
  fmt::print(stderr, "There is no page: the run did not reach the kernel's end.\n");
}

}  // namespace fiber::cli
