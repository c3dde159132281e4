#include <fmt/core.h>

#include <algorithm>

#include "models/base/lanes.hpp"
#include "models/base/text.hpp"
#include "tb/fuzz/link_text.hpp"

namespace fiber::fuzz {
namespace {

constexpr const char* kFreshValue = "in[fiber::id() % kInputWords] + fiber::id()";
constexpr const char* kComputations[] = {"load", "branch", "loop", "shuffle", "uniform_branch"};

/// By its braces, for whoever replays a failure.
std::string indented(std::string_view code) {
  std::string text;
  std::ptrdiff_t depth = 0;
  for (const std::string_view line : split(code, '\n')) {
    text.append(line.empty() ? 0 : 2 * (depth - (line.starts_with('}') ? 1 : 0)), ' ')
        .append(line)
        .push_back('\n');
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
  }
  return text;
}

std::string repeated(unsigned count, const std::string& block) {
  return count == 0
             ? ""
             : fmt::format("#pragma unroll 1\nfor (unsigned item = 0; item < {}; ++item) {}", count, block);
}

class SceneWriter {
 public:
  SceneWriter(const Plan& plan, unsigned number) : plan_(plan), number_(number), scene_(plan.scenes[number]) {
    for (const Link& link : scene_.links) {
      links_.push_back(text_of(scene_, link, fmt::format("link{}{}", number, links_.size())));
    }
  }

  [[nodiscard]] std::string declarations() const {
    std::string text;
    for (const LinkText& link : links_) text += link.declarations;
    if (scene_.stasher) {
      text +=
          fmt::format("fiber::pool<unsigned, {}> stash{};\n", scene_.roles[*scene_.stasher].wefts, number_);
    }
    return text;
  }

  [[nodiscard]] std::string body(unsigned first_output) const {
    std::string text = "\n";
    if (scene_.entry == Scene::Entry::kSetFiberNum)
      text += fmt::format("fiber::setfibernum<{}>();\n", kLanes * scene_.wefts);
    if (scene_.entry == Scene::Entry::kBarrier) text += "__syncthreads();\n";
    if (!scene_.keeps) text += fmt::format("kept = {};\n", kFreshValue);
    for (unsigned number = 0; number < scene_.roles.size(); ++number) {
      const Role& role = scene_.roles[number];
      text += role.declared
                  ? fmt::format("fiber::role<{}, {}>([&](unsigned index) {{\n{}}});\n", role.first,
                                role.wefts, role_body(number))
                  : fmt::format("if (const unsigned index = fiber::weft() - {}; index < {}) {{\n{}}}\n",
                                role.first, role.wefts, role_body(number));
    }
    return text + fmt::format("out[{} + fiber::id()] = kept;\n", first_output);
  }

 private:
  [[nodiscard]] std::string role_body(unsigned number) const {
    const Role& role = scene_.roles[number];
    std::string before = fmt::format("Values<{}> values(kept{});\n", role.values, fetched(role));
    std::string after;
    for (unsigned i = 0; i < links_.size(); ++i) {
      const Link& link = scene_.links[i];
      if (link.from == number) before += links_[i].writer + repeated(link.ahead, links_[i].send);
      if (link.to != number) continue;
      before += links_[i].reader;
      after += repeated(link.ahead, links_[i].receive) + links_[i].finish;
    }
    after += "kept = values.digest();\n";
    if (scene_.stasher == number) after += fmt::format("stash{}[index] = kept;\n", number_);
    std::string steps;
    for (const Step& step : scene_.steps) steps += step_text(step, number);
    return fmt::format(
        "{}#pragma unroll {}\nfor (unsigned round = 0, end = {}; round < end; ++round) {{\n{}}}\n{}", before,
        scene_.unroll, rounds(), steps, after);
  }

  [[nodiscard]] std::string fetched(const Role& role) const {
    if (!role.fetches_stash) return "";
    const Scene& source = plan_.scenes[*role.fetches_stash];
    return fmt::format(" ^ stash{}[(index + 1) % {}]", *role.fetches_stash,
                       source.roles[*source.stasher].wefts);
  }

  [[nodiscard]] std::string rounds() const {
    if (scene_.rounds_from == Scene::Rounds::kConstant) return std::to_string(scene_.rounds);
    if (scene_.rounds_from == Scene::Rounds::kParameter) return "rounds";
    return fmt::format("fiber::uniform(in[{}]) % {}", scene_.rounds, kMaxRounds + 1);
  }

  [[nodiscard]] std::string step_text(const Step& step, unsigned role) const {
    std::string text;
    if (step.kind == Step::Kind::kTransfer) {
      if (scene_.links[step.subject].from == role) text += links_[step.subject].send;
      if (scene_.links[step.subject].to == role) text += links_[step.subject].receive;
    } else if (step.subject == role) {
      text = fmt::format("values.{}(in, {});\n", kComputations[static_cast<unsigned>(step.kind)], step.salt);
    }
    if (text.empty() || !step.conditional) return text;
    return fmt::format("if (fiber::uniform(in[{} + round]) % 2 != 0) {{\n{}}}\n", step.salt, text);
  }

  const Plan& plan_;
  unsigned number_;
  const Scene& scene_;
  std::vector<LinkText> links_;
};

}  // namespace

std::string cuda_of(const Plan& plan) {
  std::string declarations;
  std::string body;
  unsigned outputs = 0;
  for (unsigned number = 0; number < plan.scenes.size(); ++number) {
    const SceneWriter scene(plan, number);
    declarations += scene.declarations();
    body += scene.body(outputs);
    outputs += kLanes * plan.scenes[number].wefts;
  }
  return indented(
      fmt::format("\nextern \"C\" __global__ void __launch_bounds__({})\n"
                  "{}(const unsigned* in, unsigned* out, unsigned rounds) {{\n{}unsigned kept = {};\n{}}}",
                  kLanes * plan.launch_wefts, plan.name, declarations, kFreshValue, body));
}

}  // namespace fiber::fuzz
