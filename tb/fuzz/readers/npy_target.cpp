// A .npy file, behind a line that gives the buffer's type and shape: "f16 2 3".
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "models/base/text.hpp"
#include "models/launch/npy.hpp"
#include "tb/fuzz/readers/cases.hpp"
#include "tb/fuzz/readers/mutate.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::fuzz {
namespace {

constexpr std::uint64_t kLongestAxis = 6;
constexpr std::size_t kMostAxes = 4;

std::string npy_dictionary(const launch::DataType& type, const launch::Shape& shape, Random& random) {
  const std::string list = launch::to_text(shape);
  return fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({},), }}\n", "<>|"[random() % 3],
                     type.numpy, one_in(2, random) ? "True" : "False", list.substr(1, list.size() - 2));
}

class NpyTarget : public Target {
 public:
  NpyTarget() {
    Random random;
    for (const launch::DataType& type : launch::data_types())
      mutator_.learn(npy_dictionary(type, {2, 3}, random));
    mutator_.learn("{'descr': '<V2', 'fortran_order': None, 'shape': (), }\n{'descr': [('a', '<f4')], }");
    mutator_.learn("{'descr': '|b1', 'fortran_order': False, 'shape': (6L,), }");
  }

  [[nodiscard]] std::vector<std::string> seeds() const override {
    std::vector<std::string> seeds{"u8 1\nPK\3\4", "u8 1\nversion https"};
    Random random;
    for (const launch::DataType& type : launch::data_types()) seeds.push_back(invent(type, 0, random));
    return seeds;
  }

  void mutate(std::string& input, Random& random) const override {
    if (one_in(2, random)) return mutate_bytes(input, random);
    input = invent(any_of(launch::data_types(), random), random() % 4, random);
  }

 private:
  /// A whole file, but for so many changes to its dictionary.
  std::string invent(const launch::DataType& type, unsigned changes, Random& random) const {
    launch::Shape shape(1 + random() % kMostAxes);
    std::string input(type.name);
    for (std::uint64_t& extent : shape) input += fmt::format(" {}", extent = 1 + random() % kLongestAxis);
    std::string dictionary = npy_dictionary(type, shape, random);
    for (; changes > 0; --changes) mutator_.mutate(dictionary, random);
    const unsigned version = 1 + random() % 3;
    input += fmt::format("\n\x93NUMPY{:c}{:c}", version, 0);
    for (unsigned byte = 0; byte < (version == 1 ? 2 : 4); ++byte)
      input += static_cast<char>(dictionary.size() >> 8 * byte);
    input += dictionary;
    for (std::uint64_t i = launch::element_count(shape) * type.bytes; i > 0; --i)
      input += static_cast<char>(random());
    return input;
  }

  void run(const std::string& input) override {
    const auto [head, file] = head_and_body(input);
    const std::vector<std::string_view> words = split(std::string_view(head).substr(0, head.find('\n')), ' ');
    const auto named = std::ranges::find(launch::data_types(), words.front(), &launch::DataType::name);
    const launch::DataType& type =
        named == launch::data_types().end() ? launch::data_types().front() : *named;
    launch::Shape shape;
    for (std::size_t axis = 1; axis < std::min(words.size(), kMostAxes + 1); ++axis)
      shape.push_back(std::clamp<std::uint64_t>(parse_unsigned(words[axis]).value_or(1), 1, kLongestAxis));
    if (shape.empty()) shape = {1};

    const std::string path = fresh_file(scratch_.path("input.npy"), file);
    std::vector<std::uint8_t> bytes = launch::read_npy(path, type, shape);
    require(bytes.size() == launch::element_count(shape) * type.bytes, "the buffer has another size");
    std::remove(path.c_str());
    launch::write_npy(path, type, shape, bytes);
    require(launch::read_npy(path, type, shape) == bytes, "a round trip changes it");
    std::vector<std::uint8_t> stored(file.end() - std::ssize(bytes), file.end());
    std::ranges::sort(stored);
    std::ranges::sort(bytes);
    require(bytes == stored, "the buffer's bytes are not the file's");
  }

  toolchain::TemporaryFolder scratch_;
  TextMutator mutator_;
};

}  // namespace

std::unique_ptr<Target> npy_target() { return std::make_unique<NpyTarget>(); }

}  // namespace fiber::fuzz
