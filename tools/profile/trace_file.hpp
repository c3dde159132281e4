// The Trace Event Format, which is JSON, as far as we use it. A microsecond in it is a cycle.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

#include "models/base/lanes.hpp"

namespace fiber::profile {

/// Cycles from `from`, up to but not `to`.
struct Window {
  Cycle from = 0;
  Cycle to = kNever;

  [[nodiscard]] bool holds(Cycle cycle) const { return cycle >= from && cycle < to; }
};

/// Of "FROM:TO", either of which may be left out. Throws InputError.
Window parse_window(std::string_view text);

/// A viewer lists groups, and the tracks of each, by number. No two tracks of a file have the same.
struct Track {
  unsigned group = 0;
  unsigned number = 0;
};

/// Writes each event at once, cut to the window. Names and arguments are given as JSON.
class TraceFile {
 public:
  /// `metadata` is an object.
  TraceFile(std::ostream& out, std::string metadata, Window window);

  /// Drops all events so far. Throws InputError if there are some, and the stream cannot go back.
  void restart();
  /// Returns how many of the bytes at the end are blanks, over what is left of a longer first try.
  std::uint64_t finish();

  void name_group(unsigned group, std::string_view name);
  void name_track(Track track, std::string_view name);
  [[nodiscard]] bool shows(Cycle from, Cycle to) const { return from < window_.to && to > window_.from; }
  /// Only if it `shows`.
  void slice(Track track, Cycle from, Cycle to, std::string_view name, std::string_view arguments = {});
  void counter(unsigned group, Cycle at, std::string_view name, std::string_view unit, double value);
  /// Between the slices that those tracks have in those cycles.
  void arrow(Track from, Cycle from_cycle, Track to, Cycle to_cycle, std::string_view name);

 private:
  void write(const std::string& event);

  std::ostream& out_;
  std::string metadata_;
  Window window_;
  std::uint64_t arrows_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t most_bytes_ = 0;  ///< before any restart
};

/// A JSON string.
std::string json_string(std::string_view text);

}  // namespace fiber::profile
