#include "models/control/static_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "models/control/code.hpp"
#include "models/control/flight.hpp"
#include "models/isa/fasm.hpp"

namespace fiber::control {
namespace {

class PathSearch {
 public:
  explicit PathSearch(const Code& code) : code_(code), seen_(code.size()) {}

  std::optional<Weakness> first_weakness_from(unsigned start) {
    const Profile& first = code_.profiles[start];
    if (auto cause = own_weakness(first)) return Weakness{start, start, *std::move(cause)};
    for (const auto& [at, flight] : reached_) seen_[at].clear();
    reached_.clear();
    go_on(start, Flight(first));
    // It grows as it is read.
    for (std::size_t next = 0; next < reached_.size();) {
      auto [at, flight] = reached_[next++];
      const Profile& op = code_.profiles[at];
      flight.wait(op);
      if (auto cause = flight.weakness(first, op)) return Weakness{start, at, *std::move(cause)};
      flight.pass(first, op);
      if (!flight.over(first)) go_on(at, flight);
    }
    return std::nullopt;
  }

 private:
  void go_on(unsigned from, const Flight& flight) {
    for (const unsigned next : code_.successors[from]) {
      if (std::ranges::find(seen_[next], flight) != seen_[next].end()) continue;
      seen_[next].push_back(flight);
      reached_.emplace_back(next, flight);
    }
  }

  const Code& code_;
  std::vector<std::vector<Flight>> seen_;
  std::vector<std::pair<unsigned, Flight>> reached_;
};

}  // namespace

std::vector<Weakness> check_all_paths(const exec::Program& program) {
  const Code code(program);
  PathSearch search(code);
  std::vector<Weakness> result;
  for (unsigned i = 0; i < code.size(); ++i) {
    if (code.profiles[i].never_runs) continue;
    if (std::optional<Weakness> weakness = search.first_weakness_from(i))
      result.push_back(*std::move(weakness));
  }
  return result;
}

std::string describe(const Weakness& weakness, const exec::Program& program) {
  const auto show = [&](unsigned at) {
    const isa::Statement& text = program.text.statements[at];
    return fmt::format("\n  line {}: {} ; {}", text.line, isa::to_text(text), isa::to_text(text.control));
  };
  return weakness.cause + show(weakness.earlier) +
         (weakness.later == weakness.earlier ? "" : show(weakness.later));
}

}  // namespace fiber::control
