#include "tools/cli/compare.hpp"

#include "models/base/files.hpp"
#include "tools/compare/difference.hpp"

namespace fiber::cli {
namespace {

std::string report_named(const std::string& path) {
  if (is_file(path + "/report.json")) return path + "/report.json";
  if (is_file(path + "/error.txt"))
    throw InputError({path}, "this point failed, and has no report\n  hint: its error.txt says why");
  if (!is_folder(path)) return path;
  throw InputError(
      {path},
      "this folder has no report.json\n  hint: name one result of a sweep, as in NAME.results/RESULT");
}

}  // namespace

report::Report compare_command(const CompareOptions& options, FileUses& files) {
  const auto read = [&](const std::string& path) {
    const std::string file = report_named(path);
    files.reads(file);
    return compare::read_saved_run(file);
  };
  const compare::SavedRun a = read(options.a);
  const compare::SavedRun b = read(options.b);
  files.check();
  return compare::difference_report(compare::difference_of(a, b));
}

}  // namespace fiber::cli
