#include "models/launch/bundled.hpp"

#include <filesystem>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"

namespace fiber::launch {
namespace {

std::string launch_in(const std::filesystem::path& data_folder, const char* folder, const std::string& name) {
  return data_folder / folder / name / "launch.toml";
}

}  // namespace

std::string bundled_launch(const std::string& name, const std::string& data_folder) {
  return launch_in(data_folder, "workloads", name);
}

std::string find_bundled(const std::string& name, const std::string& data_folder) {
  for (const std::string& file :
       {bundled_launch(name, data_folder), launch_in(data_folder, "tb/silicon", name)}) {
    if (is_file(file)) return file;
  }
  return "";
}

std::vector<std::string> workload_names(const std::string& data_folder) {
  std::vector<std::string> names = names_in(data_folder + "/workloads");
  std::erase_if(names, [&](const std::string& name) { return !is_file(bundled_launch(name, data_folder)); });
  return names;
}

std::string launch_file_of(const std::string& argument, const std::string& data_folder) {
  if (argument.ends_with(".cubin") || argument.ends_with(".fasm") || argument.ends_with(".cu")) {
    throw InputError({argument},
                     "this is a kernel, not a launch file\n  hint: name it in a launch file, as `kernel`; "
                     "`fiber import CUBIN -o FASM --launch FILE` drafts one");
  }
  std::string in_folder = argument + (argument.ends_with('/') ? "" : "/") + "launch.toml";
  if (is_file(in_folder)) return in_folder;
  const bool may_be_name =
      !is_file(argument) && argument.find('/') == std::string::npos && !argument.ends_with(".toml");
  if (std::string bundled = find_bundled(argument, data_folder); may_be_name && !bundled.empty())
    return bundled;
  if (is_folder(argument)) throw InputError({argument}, "this folder has no launch.toml");
  if (!may_be_name) return argument;
  throw InputError({argument}, "there is no such launch file or bundled workload" +
                                   did_you_mean(argument, workload_names(data_folder)));
}

}  // namespace fiber::launch
