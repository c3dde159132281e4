#include "tools/cli/workloads.hpp"

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/launch/bundled.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::cli {

std::vector<std::string> workload_names() { return launch::workload_names(toolchain::data_path("")); }

std::string workload_description(const std::string& name) {
  const std::string text = read_text_file(launch::bundled_launch(name, toolchain::data_path("")));
  for (std::string_view line : split(text, '\n')) {
    if (consume(line, "#")) return std::string(trim(line));
  }
  return "";
}

std::string launch_file_of(const std::string& argument) {
  return launch::launch_file_of(argument, toolchain::data_path(""));
}

}  // namespace fiber::cli
