#include "tools/cli/file_uses.hpp"

#include <algorithm>

#include "models/base/error.hpp"
#include "models/base/files.hpp"

namespace fiber::cli {

void FileUses::writes(const std::string& path) {
  if (!path.empty()) outputs_.push_back(path);
}

void FileUses::check() const {
  for (const std::string& output : outputs_) {
    if (output == "-")
      throw InputError({},
                       "only --json takes '-' for the standard output\n  hint: name a file, or /dev/stdout");
    const auto is_replaced = [&](const std::string& other) { return would_replace(output, other); };
    if (std::ranges::any_of(inputs_, is_replaced)) {
      throw InputError({output},
                       "this command reads the file, and would replace it\n  hint: write elsewhere");
    }
    if (std::ranges::count_if(outputs_, is_replaced) > 1) {
      throw InputError({output}, "two outputs of this command would go to the file");
    }
    require_writable(output);
  }
}

}  // namespace fiber::cli
