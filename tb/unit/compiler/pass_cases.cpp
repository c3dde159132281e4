#include "tb/unit/compiler/pass_cases.hpp"

#include <map>

#include "models/base/text.hpp"
#include "tb/unit/compiler/support.hpp"

namespace fiber::compiler {
namespace {

std::string shown(Function function, bool with_control) {
  std::map<unsigned, unsigned> numbers;
  std::map<File, unsigned> counts;
  const auto number_of = [&](const Run& run) {
    if (run.index < kFirstVirtual) return run.index;
    const Tuple& tuple = function.tuples()[function.tuple_index(run.index)];
    if (!numbers.contains(tuple.first)) {
      numbers[tuple.first] = (counts[run.file] + tuple.width - 1) / tuple.width * tuple.width;
      counts[run.file] = numbers[tuple.first] + tuple.width;
    }
    return numbers[tuple.first] + run.index - tuple.first;
  };
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) op.rename(number_of);
  }
  std::string text;
  for (const isa::Statement& statement : function.statements()) {
    for (const std::string& label : statement.labels) text += label + ":\n";
    text += isa::to_text(statement) + (with_control ? " ; " + isa::to_text(statement.control) : "") + "\n";
  }
  return text;
}

std::string without_indents(std::string_view text) {
  std::string result;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) result.append(trim(line)).push_back('\n');
  }
  return result;
}

class PassTest : public testing::Test {
 public:
  explicit PassTest(const PassCase& test) : test_(test) {}

  void TestBody() override {
    std::string_view after = test_.after != nullptr ? test_.after : test_.before;
    if (consume(after, "error: ")) {
      EXPECT_THAT(error_of([&] { return rewritten(); }), testing::HasSubstr(after));
    } else {
      EXPECT_EQ(shown(rewritten(), after.find(';') != std::string::npos), without_indents(after));
    }
  }

 private:
  [[nodiscard]] Function rewritten() const {
    Function function(program_of(test_.before, test_.architecture));
    for (const Pass pass : test_.passes) pass(function);
    return function;
  }

  const PassCase& test_;
};

}  // namespace

PassSuite::PassSuite(const char* name, std::span<const PassCase> cases) {
  for (const PassCase& test : cases) {
    testing::RegisterTest(name, test.name, nullptr, nullptr, __FILE__, __LINE__,
                          [&test]() -> testing::Test* { return new PassTest(test); });
  }
}

void lower(Function& function) { lower_marks(function); }

}  // namespace fiber::compiler
