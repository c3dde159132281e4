#include "tools/profile/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <ostream>
#include <utility>

#include "models/base/error.hpp"
#include "models/base/text.hpp"
#include "tools/report/json.hpp"

namespace fiber::profile {

Window parse_window(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, ':');
  const auto from = ends.front().empty() ? 0 : parse_unsigned(ends.front());
  const auto to = ends.back().empty() ? kNever : parse_unsigned(ends.back());
  if (ends.size() != 2 || !from || !to || *from >= *to) {
    throw InputError({}, fmt::format("--trace-cycles takes FROM:TO, with FROM below TO, not {}\n"
                                     "  hint: 1000:3000, or :3000, or 1000:",
                                     quote(text)));
  }
  return {*from, *to};
}

std::string json_string(std::string_view text) { return report::Json(text).compact_text(); }

TraceFile::TraceFile(std::ostream& out, std::string metadata, Window window)
    : out_(out), metadata_(std::move(metadata)), window_(window) {}

void TraceFile::write(const std::string& event) {
  out_ << event;
  bytes_ += event.size();
}

void TraceFile::restart() {
  const bool again = bytes_ != 0;
  most_bytes_ = std::max(most_bytes_, std::exchange(bytes_, 0));
  if (again) out_.seekp(0);
  write("{\"traceEvents\":[\n");
  if (again && out_.flush().tellp() != static_cast<std::streamoff>(bytes_)) {
    throw InputError({},
                     "this grid is timed twice, since its CTAs wait for one another, so --trace needs a "
                     "regular file with room to spare");
  }
}

// A comma follows every event, and so the list ends with one that says nothing new.
std::uint64_t TraceFile::finish() {
  write(R"({"ph":"M","pid":1,"name":"process_sort_index","args":{"sort_index":1}})");
  write(fmt::format("\n],\n\"metadata\":{}}}\n", metadata_));
  const std::uint64_t blanks = most_bytes_ - std::min(most_bytes_, bytes_);
  std::fill_n(std::ostreambuf_iterator<char>(out_), blanks, ' ');
  return blanks;
}

void TraceFile::name_group(unsigned group, std::string_view name) {
  write(fmt::format(R"({{"ph":"M","pid":{0},"name":"process_name","args":{{"name":{1}}}}},)"
                    R"({{"ph":"M","pid":{0},"name":"process_sort_index","args":{{"sort_index":{0}}}}},{2})",
                    group, name, '\n'));
}

void TraceFile::name_track(Track track, std::string_view name) {
  write(fmt::format(
      R"({{"ph":"M","pid":{0},"tid":{1},"name":"thread_name","args":{{"name":{2}}}}},)"
      R"({{"ph":"M","pid":{0},"tid":{1},"name":"thread_sort_index","args":{{"sort_index":{1}}}}},{3})",
      track.group, track.number, name, '\n'));
}

void TraceFile::slice(Track track, Cycle from, Cycle to, std::string_view name, std::string_view arguments) {
  from = std::max(from, window_.from);
  write(fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"name":{}{}{}}},{})", track.group,
                    track.number, from, std::min(to, window_.to) - from, name,
                    arguments.empty() ? "" : R"(,"args":)", arguments, '\n'));
}

void TraceFile::counter(unsigned group, Cycle at, std::string_view name, std::string_view unit,
                        double value) {
  write(fmt::format(R"({{"ph":"C","pid":{},"ts":{},"name":{},"args":{{{}:{:.4g}}}}},{})", group,
                    std::clamp(at, window_.from, window_.to), name, unit, value, '\n'));
}

// Its ends are in the middle of their cycles, where no two slices meet.
void TraceFile::arrow(Track from, Cycle from_cycle, Track to, Cycle to_cycle, std::string_view name) {
  if (!window_.holds(from_cycle) || !window_.holds(to_cycle)) return;
  write(fmt::format(
      R"({{"ph":"s","cat":"bits","id":{0},"name":{1},"pid":{2},"tid":{3},"ts":{4}.5}},)"
      R"({{"ph":"f","bp":"e","cat":"bits","id":{0},"name":{1},"pid":{5},"tid":{6},"ts":{7}.5}},{8})",
      ++arrows_, name, from.group, from.number, from_cycle, to.group, to.number, to_cycle, '\n'));
}

}  // namespace fiber::profile
