#include "models/launch/bundled.hpp"

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"

namespace fiber::launch {

std::string bundled_launch(const std::string& name, const std::string& bundled_folder) {
  return bundled_folder + "/" + name + "/launch.toml";
}

std::vector<std::string> workload_names(const std::string& bundled_folder) {
  std::vector<std::string> names = names_in(bundled_folder);
  std::erase_if(names,
                [&](const std::string& name) { return !is_file(bundled_launch(name, bundled_folder)); });
  return names;
}

std::string launch_file_of(const std::string& argument, const std::string& bundled_folder) {
  if (argument.ends_with(".cubin") || argument.ends_with(".fasm") || argument.ends_with(".cu")) {
    throw InputError({argument},
                     "this is a kernel, not a launch file\n  hint: name it in a launch file, as `kernel`; "
                     "`fiber import CUBIN -o FASM --launch FILE` drafts one");
  }
  std::string in_folder = argument + (argument.ends_with('/') ? "" : "/") + "launch.toml";
  if (is_file(in_folder)) return in_folder;
  const bool may_be_name =
      !is_file(argument) && argument.find('/') == std::string::npos && !argument.ends_with(".toml");
  std::string bundled = bundled_launch(argument, bundled_folder);
  if (may_be_name && is_file(bundled)) return bundled;
  if (is_folder(argument)) throw InputError({argument}, "this folder has no launch.toml");
  if (!may_be_name) return argument;
  throw InputError({argument}, "there is no such launch file or bundled workload" +
                                   did_you_mean(argument, workload_names(bundled_folder)));
}

}  // namespace fiber::launch
