#include "tb/cosim/waveform.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

#include "models/base/files.hpp"
#include "models/base/text.hpp"

namespace fiber::cosim {
namespace {

constexpr std::uint64_t kEnd = std::numeric_limits<std::uint64_t>::max();

/// A VCD file as Verilator writes it. Its signals' codes get `mark` in front, to tell them from other parts'.
class Part {
 public:
  Part(const std::string& path, char mark) : in_(path), mark_(mark) {}

  /// Copies the unit's scope under a new name, without the harness around it.
  void copy_definitions(const std::string& scope, std::ostream& out) {
    unsigned depth = 0;
    while (std::getline(in_, line_) && !line_.starts_with("$enddefinitions")) {
      const std::vector<std::string_view> words = words_of(line_);
      if (words.empty()) continue;
      if (words[0] == "$scope" && (depth > 0 || words[2] == "unit")) {
        out << "$scope module " << (depth++ == 0 ? scope : words[2]) << " $end\n";
      } else if (depth > 0) {
        if (words[0] == "$upscope") --depth;
        if (words[0] == "$var") line_.insert(words[3].data() - line_.data(), 1, mark_);
        out << trim(line_) << '\n';
      }
    }
    copy_changes(out);
  }

  /// Copies the changes at `time()`, and moves on to the next time.
  void copy_changes(std::ostream& out) {
    while (std::getline(in_, line_)) {
      if (line_.empty()) continue;
      if (line_[0] == '#') {
        time_ = std::stoull(line_.substr(1));
        return;
      }
      const std::size_t blank = line_.find(' ');
      out << line_.insert(blank == std::string::npos ? 1 : blank + 1, 1, mark_) << '\n';
    }
    time_ = kEnd;
  }

  [[nodiscard]] std::uint64_t time() const { return time_; }

 private:
  std::ifstream in_;
  char mark_;
  std::string line_;
  std::uint64_t time_ = kEnd;
};

}  // namespace

std::string Waveform::add_part(std::string scope) {
  return parts_.path(scopes_.emplace_back(std::move(scope)));
}

void Waveform::write() const {
  write_file(path_, [this](std::ostream& out) { merge_into(out); });
}

void Waveform::merge_into(std::ostream& out) const {
  out << "$timescale 100ps $end\n";
  std::vector<Part> parts;
  for (const std::string& scope : scopes_) {
    parts.emplace_back(parts_.path(scope), static_cast<char>('A' + parts.size()))
        .copy_definitions(scope, out);
  }
  out << "$enddefinitions $end\n";
  while (true) {
    std::uint64_t now = kEnd;
    for (const Part& part : parts) now = std::min(now, part.time());
    if (now == kEnd) break;
    out << '#' << now << '\n';
    for (Part& part : parts) {
      if (part.time() == now) part.copy_changes(out);
    }
  }
}

}  // namespace fiber::cosim
