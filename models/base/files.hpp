// Whole files and their paths. A failure is an InputError that names the file and the cause.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace fiber {

inline constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;

/// The bytes of a regular file of at most `max_bytes`.
std::string read_file(const std::string& path, std::uint64_t max_bytes = 256 * kMebibyte);

/// Likewise, for UTF-8 text: drops a byte-order mark, and refuses a binary or UTF-16 file.
std::string read_text_file(const std::string& path, std::uint64_t max_bytes = 256 * kMebibyte);

/// Replaces the file in one step, so that a failure leaves what was there.
void write_file(const std::string& path, std::string_view contents);

/// Likewise, for contents that are too large to hold in memory.
using WriteContents = std::function<void(std::ostream&)>;
void write_file(const std::string& path, const WriteContents& write);

/// Fails now as `write_file` would later, so that no work is wasted. Changes nothing.
void require_writable(const std::string& path);

/// Whether writing `output` would replace the file `other`.
bool would_replace(const std::string& output, const std::string& other);

/// Makes the folder and those above it, unless they exist.
void make_folder(const std::string& path);

bool is_file(const std::string& path);
bool is_folder(const std::string& path);

/// The names in a folder, sorted; none if there is no such folder.
std::vector<std::string> names_in(const std::string& folder);

/// Where `path` leads when it is written in `file`: relative to that file's folder, unless it is absolute.
std::string path_beside(const std::string& file, const std::string& path);

/// The one spelling of a path: absolute, with no links or dots.
std::string canonical_path(const std::string& path);

/// "a/b.toml" gives "b".
std::string stem_of(const std::string& path);

}  // namespace fiber
