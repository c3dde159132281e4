// Launch files by name: a workload is NAME/launch.toml in `bundled_folder`.
#pragma once

#include <string>
#include <vector>

namespace fiber::launch {

std::string bundled_launch(const std::string& name, const std::string& bundled_folder);

std::vector<std::string> workload_names(const std::string& bundled_folder);

/// The launch file that a user means by a file, a folder that holds launch.toml, or a workload's name.
std::string launch_file_of(const std::string& argument, const std::string& bundled_folder);

}  // namespace fiber::launch
