#include "tools/cli/compare.hpp"

#include "models/base/files.hpp"
#include "tools/compare/difference.hpp"

namespace fiber::cli {

report::Report compare_command(const CompareOptions& options, FileUses& files) {
  const auto read = [&](const std::string& path) {
    const std::string file = is_file(path + "/report.json") ? path + "/report.json" : path;
    files.reads(file);
    return compare::read_saved_run(file);
  };
  const compare::SavedRun a = read(options.a);
  const compare::SavedRun b = read(options.b);
  files.check();
  return compare::difference_report(compare::difference_of(a, b));
}

}  // namespace fiber::cli
