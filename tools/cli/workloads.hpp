// The bundled workloads: each is workloads/NAME/launch.toml.
#pragma once

#include <string>
#include <vector>

namespace fiber::cli {

std::vector<std::string> workload_names();

/// The first comment line of its launch file.
std::string workload_description(const std::string& name);

/// The launch file that a user means by a file, a folder that holds launch.toml, or a workload's name.
std::string launch_file_of(const std::string& argument);

}  // namespace fiber::cli
