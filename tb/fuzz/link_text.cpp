#include "tb/fuzz/link_text.hpp"

#include <fmt/core.h>

namespace fiber::fuzz {
namespace {

constexpr const char* kUses[] = {"kAdd", "kXor", "kFloat", "kDivergent", "kMatrix"};

/// How a protocol spells one side of a transfer.
struct Side {
  std::string setup;
  std::string acquire;
  std::string part;  ///< the share or the slot, after `acquire`
  std::string hand_over;
};

class LinkWriter {
 public:
  LinkWriter(const Scene& scene, const Link& link, const std::string& name)
      : link_(link),
        name_(name),
        writers_(scene.roles[link.from].wefts),
        readers_(scene.roles[link.to].wefts),
        shares_(scene.shares(link)),
        share_(link.rotation == 0 ? "index" : fmt::format("(index + {}) % {}", link.rotation, writers_)) {
    for (const unsigned extent : link.tile) {
      array_extents_ += fmt::format("[{}]", extent);
      pool_extents_ += fmt::format(", {}", extent);
    }
    is_raw() ? spell_pool() : spell_channel();
  }

  [[nodiscard]] LinkText text() const {
    LinkText text{declarations_, writing_.setup, reading_.setup, send(), receive()};
    if (link_.bursts) {
      text.send = fmt::format("#pragma unroll 1\nfor (int more = values.pick({}); more >= 0; --more) {}",
                              kMaxBurst, text.send);
      text.receive = fmt::format("do {} while (fiber::uniform(values.last) % 2 != 0);\n",
                                 text.receive.substr(0, text.receive.size() - 1));
    }
    if (link_.lags) {
      text.reader += fmt::format("bool {}_held = false;\n", name_);
      text.finish = release_held();
    }
    return text;
  }

 private:
  [[nodiscard]] bool is_raw() const {
    return link_.protocol == Protocol::kOwnBits || link_.protocol == Protocol::kTokens;
  }
  [[nodiscard]] bool is_staged() const { return link_.protocol == Protocol::kStages; }

  void spell_channel() {
    const bool array = link_.protocol == Protocol::kChannelArray;
    const bool many_readers = !array && readers_ > 1;
    const std::string arguments =
        fmt::format("{}, {}{}{}", is_staged() ? "void" : std::string(link_.type) + array_extents_,
                    link_.slots, shares_ > 1 ? fmt::format(", fiber::writers<{}>", shares_) : "",
                    many_readers ? fmt::format(", fiber::readers<{}>", readers_) : "");
    declarations_ = array ? fmt::format("fiber::channel_array<{}, {}> {};\n", writers_, arguments, name_)
                          : fmt::format("fiber::channel<{}> {};\n", arguments, name_);
    writing_ = {fmt::format("auto {0}_out = {0}{1}.writer({2});\n", name_, array ? "[" + share_ + "]" : "",
                            shares_ > 1 ? share_ : ""),
                fmt::format("const auto slot = {}_out.acquire();\n", name_), "slot",
                fmt::format("{}_out.publish();\n", name_)};
    reading_ = {fmt::format("auto {0}_in = {0}{1}.reader({2});\n", name_, array ? "[index]" : "",
                            many_readers ? "index" : ""),
                fmt::format("const auto slot = {}_in.acquire();\n", name_), "slot",
                fmt::format("{}_in.release();\n", name_)};
    if (!is_staged()) return;
    declarations_ += fmt::format("__shared__ {} {}_stages[{}]{}{}[32];\n", link_.type, name_, link_.slots,
                                 shares_ > 1 ? fmt::format("[{}]", shares_) : "", array_extents_);
    reading_.part = name_ + "_stages[slot]";
    writing_.part = reading_.part + (shares_ > 1 ? "[" + share_ + "]" : "");
  }

  void spell_pool() {
    declarations_ = fmt::format("fiber::pool<{}, {}{}{}> {};\n", link_.type, link_.slots,
                                shares_ > 1 ? fmt::format(", {}", shares_) : "", pool_extents_, name_);
    const std::string share = shares_ > 1 ? "[" + share_ + "]" : "";
    if (link_.protocol == Protocol::kOwnBits) {
      writing_ = raw_side("sent", "empty", "full", name_, share, "");
      reading_ = raw_side("received", "full", "empty", name_, "", "");
    } else {
      declarations_ += fmt::format("fiber::pool<fiber::token, {}, {}> {}_bits;\n", link_.slots,
                                   writers_ * readers_, name_);
      unsigned each_writer = 0;
      for (unsigned writer = 0; writer < writers_; ++writer) each_writer |= 1U << (writer * readers_);
      writing_ = raw_side("sent", "empty", "full", name_ + "_bits", "",
                          fmt::format(", {:#x}U << {} * index", ~0U >> (32 - readers_), readers_));
      reading_ = raw_side("received", "full", "empty", name_ + "_bits", "",
                          fmt::format(", {:#x}U << index", each_writer));
    }
    reading_.part = name_ + "[slot]";
    writing_.part = reading_.part + share;
  }

  [[nodiscard]] Side raw_side(const char* counted, const char* awaited, const char* left,
                              const std::string& bits, const std::string& share,
                              const std::string& mask) const {
    const std::string count = fmt::format("{}_{}", name_, counted);
    return {.setup = fmt::format("unsigned {0} = 0, {0}_done = 0;\n", count),
            .acquire = fmt::format("const unsigned slot = {}++ % {};\nfiber::{}_{}({}[slot]{}{});\n", count,
                                   link_.slots, link_.takes ? "take" : "wait", awaited, bits, share, mask),
            .hand_over = fmt::format("fiber::setbusybit({}[{}_done++ % {}]{}, fiber::busybit::{}{});\n", bits,
                                     count, link_.slots, share, left, mask)};
  }

  /// Runs `body` with `n` as each element's number.
  [[nodiscard]] static std::string loop(const Walk& walk, unsigned elements, const std::string& body) {
    const std::string start = walk.start == Walk::Start::kData    ? fmt::format("values.pick({})", elements)
                              : walk.start == Walk::Start::kIndex ? "index"
                                                                  : "0";
    return fmt::format(
        "const unsigned start = {};\n#pragma unroll{}\nfor (unsigned i = 0; i < {}; ++i) {{\n"
        "const unsigned n = {};\n{}}}\n",
        start, walk.unrolled ? "" : " 1", walk.count,
        walk.start == Walk::Start::kZero ? "start + i" : fmt::format("(start + i) % {}", elements), body);
  }

  /// Those of element `n` of so many shares.
  [[nodiscard]] std::string subscripts(unsigned shares) const {
    std::vector<unsigned> extents = link_.tile;
    if (shares > 1) extents.insert(extents.begin(), shares);
    std::string text;
    unsigned stride = shares * link_.share_elements();
    for (const unsigned extent : extents) {
      stride /= extent;
      text += fmt::format("[n{}{}]", stride > 1 ? fmt::format(" / {}", stride) : "",
                          text.empty() ? "" : fmt::format(" % {}", extent));
    }
    return text;
  }

  [[nodiscard]] std::string element(const char* number) const {
    return fmt::format("values.element<{}, {}>({}, {})", link_.type, link_.bursts, number,
                       link_.bursts ? "more > 0" : "0");
  }

  [[nodiscard]] std::string use(const std::string& value) const {
    return fmt::format("values.use<{}, {}>({});\n", kUses[static_cast<unsigned>(link_.use)], link_.type,
                       value);
  }

  [[nodiscard]] std::string release_held() const {
    return fmt::format("if ({}_held) {}", name_, reading_.hand_over);
  }

  [[nodiscard]] std::string send() const {
    const std::string fill = loop(link_.writing, link_.share_elements(),
                                  fmt::format("{}{}{} = {};\n", writing_.part, subscripts(1),
                                              is_staged() ? "[fiber::lane()]" : "", element("n")));
    std::string text = writing_.acquire + fill + writing_.hand_over;
    if (!is_raw() && link_.form == Form::kValue)
      text = fmt::format("{}_out.send({});\n", name_, element("0"));
    if (!is_raw() && link_.form == Form::kLambda) {
      text = fmt::format("{}_out.produce([&](auto slot) {{\n{}}});\n", name_, fill);
    }
    return fmt::format("{{\n{}values.sent();\n}}\n", text);
  }

  [[nodiscard]] std::string receive() const {
    const std::string read =
        loop(link_.reading, shares_ * link_.share_elements(),
             use(reading_.part + subscripts(shares_) + (is_staged() ? "[fiber::lane() ^ 1]" : "")));
    std::string text = reading_.acquire + read + reading_.hand_over;
    if (link_.lags) text = reading_.acquire + read + release_held() + name_ + "_held = true;\n";
    if (!is_raw() && link_.form == Form::kValue) text = use(name_ + "_in.receive()");
    if (!is_raw() && link_.form == Form::kLambda) {
      text = fmt::format("{}_in.consume([&](auto slot) {{\n{}}});\n", name_, read);
    }
    return fmt::format("{{\n{}}}\n", text);
  }

  const Link& link_;
  std::string name_;
  unsigned writers_;
  unsigned readers_;
  unsigned shares_;
  std::string share_;  ///< the one that this weft fills
  std::string array_extents_;
  std::string pool_extents_;
  std::string declarations_;
  Side writing_;
  Side reading_;
};

}  // namespace

LinkText text_of(const Scene& scene, const Link& link, const std::string& name) {
  return LinkWriter(scene, link, name).text();
}

}  // namespace fiber::fuzz
