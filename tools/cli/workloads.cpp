#include "tools/cli/workloads.hpp"

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::cli {
namespace {

std::string bundled_launch(const std::string& name) {
  return toolchain::data_path("workloads/" + name + "/launch.toml");
}

}  // namespace

std::vector<std::string> workload_names() {
  std::vector<std::string> names = names_in(toolchain::data_path("workloads"));
  std::erase_if(names, [](const std::string& name) { return !is_file(bundled_launch(name)); });
  return names;
}

std::string workload_description(const std::string& name) {
  const std::string text = read_text_file(bundled_launch(name));
  for (std::string_view line : split(text, '\n')) {
    if (consume(line, "#")) return std::string(trim(line));
  }
  return "";
}

std::string launch_file_of(const std::string& argument) {
  if (argument.ends_with(".cubin") || argument.ends_with(".fasm") || argument.ends_with(".cu")) {
    throw InputError({argument},
                     "this is a kernel, not a launch file\n  hint: name it in a launch file, as `kernel`");
  }
  std::string in_folder = argument + (argument.ends_with('/') ? "" : "/") + "launch.toml";
  if (is_file(in_folder)) return in_folder;
  const bool may_be_name =
      !is_file(argument) && argument.find('/') == std::string::npos && !argument.ends_with(".toml");
  if (may_be_name && is_file(bundled_launch(argument))) return bundled_launch(argument);
  if (is_folder(argument)) throw InputError({argument}, "this folder has no launch.toml");
  if (!may_be_name) return argument;
  throw InputError({argument}, "there is no such launch file or bundled workload" +
                                   did_you_mean(argument, workload_names()));
}

}  // namespace fiber::cli
