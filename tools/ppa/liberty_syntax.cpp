#include "tools/ppa/liberty_syntax.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.hpp"
#include "models/base/text.hpp"

namespace fiber::ppa {
namespace {

constexpr unsigned kMaxDepth = 32;

class Parser {
 public:
  Parser(const std::string& path, std::string_view text) : place_{path, 1}, rest_(text) {}

  LibertyNode library() {
    skip_blanks();
    if (!rest_.starts_with("library")) fail("this is not a Liberty file: it does not start with `library`");
    LibertyNode result = node(0);
    skip_blanks();
    if (!rest_.empty()) fail("text follows the end of the library");
    return result;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(place_, cause); }

  [[noreturn]] void expected(std::string_view what) const {
    if (rest_.empty()) fail("the file ends inside the library");
    fail(fmt::format("expected {}, not {}", what, quote(rest_.substr(0, rest_.find('\n')))));
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    place_.line += static_cast<unsigned>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_until(std::string_view end) {
    const std::size_t at = rest_.find(end);
    if (at == std::string_view::npos) fail(fmt::format("the file ends before the closing {}", end));
    return take(at + end.size()).substr(0, at);
  }

  void skip_blanks() {
    while (true) {
      take(rest_.find_first_not_of(" \t\r\n\\"));
      if (consume(rest_, "/*")) {
        take_until("*/");
      } else if (rest_.starts_with("//")) {
        take(rest_.find('\n'));
      } else {
        return;
      }
    }
  }

  bool accept(std::string_view mark) {
    skip_blanks();
    return consume(rest_, mark);
  }

  /// A quoted string, or the text up to one of `ends`.
  std::string_view word(std::string_view ends) {
    if (accept("\"")) return take_until("\"");
    const std::string_view result = trim(take(rest_.find_first_of(ends)));
    if (result.empty()) expected("a name or a value");
    return result;
  }

  LibertyNode node(unsigned depth) {
    if (depth > kMaxDepth) fail("groups are nested too deeply");
    skip_blanks();
    const char* start = rest_.data();
    LibertyNode result{.line = place_.line};
    result.kind = word(" \t\r\n:;(){}");
    if (accept(":")) {
      result.values.push_back(word(";}\n"));
    } else {
      if (!accept("(")) expected("`:` or `(`");
      while (!accept(")")) {
        result.values.push_back(word(",){}\n"));
        accept(",");
      }
      result.is_group = accept("{");
      while (result.is_group && !accept("}")) result.children.push_back(node(depth + 1));
    }
    result.text = {start, rest_.data()};
    accept(";");
    return result;
  }

  Place place_;
  std::string_view rest_;
};

}  // namespace

const LibertyNode& LibertyNode::child(std::string_view wanted) const {
  static const LibertyNode kNone;
  const auto found = std::ranges::find(children, wanted, &LibertyNode::kind);
  return found == children.end() ? kNone : *found;
}

LibertyNode parse_liberty(const std::string& path, std::string_view text) {
  return Parser(path, text).library();
}

}  // namespace fiber::ppa
