// Launch files by name: a workload is workloads/NAME/launch.toml in `data_folder`.
#pragma once

#include <string>
#include <vector>

namespace fiber::launch {

std::string bundled_launch(const std::string& name, const std::string& data_folder);

/// The launch file of the workload or the H100 case, or "" if there is neither.
std::string find_bundled(const std::string& name, const std::string& data_folder);

std::vector<std::string> workload_names(const std::string& data_folder);

/// The launch file that a user means by a file, a folder that holds launch.toml, or the name of a workload or
/// of an H100 case.
std::string launch_file_of(const std::string& argument, const std::string& data_folder);

}  // namespace fiber::launch
