#include "models/launch/kernel_fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.hpp"
#include "models/launch/signature.hpp"

namespace fiber::launch {
namespace {

constexpr std::size_t kMostShown = 32;

/// `symbols` as a user would write them, for a hint.
std::vector<std::string> readable_names(const std::vector<std::string>& symbols) {
  std::vector<std::string> names;
  names.reserve(symbols.size());
  for (const std::string& symbol : symbols)
    names.push_back(symbols.size() > kMostShown ? source_name(symbol) : readable_name(symbol, symbols));
  return names;
}

std::string listed(const std::vector<std::string>& lines) {
  std::string text;
  for (std::size_t i = 0; i < std::min(lines.size(), kMostShown); ++i) text += "\n    " + lines[i];
  if (lines.size() > kMostShown) text += fmt::format("\n    and {} more", lines.size() - kMostShown);
  return text;
}

/// The index of the one symbol that `name` means. `owner` has them, and each is a `noun`.
std::size_t find_symbol(const std::string& name, const std::vector<std::string>& symbols, const Place& place,
                        const std::string& owner, const std::string& noun) {
  const std::vector<std::size_t> meant = symbols_named(name, symbols);
  if (meant.size() == 1) return meant.front();
  const std::vector<std::string> names = readable_names(symbols);
  if (meant.empty()) {
    std::string hint = did_you_mean(name, names);
    if (hint.empty()) hint = names.empty() ? ", nor any other" : "\n  it has" + listed(names);
    throw InputError(place, fmt::format("{} has no {} {}{}", owner, noun, quote(name), hint));
  }
  std::vector<std::string> choices;
  choices.reserve(meant.size());
  for (const std::size_t index : meant) choices.push_back(names[index]);
  throw InputError(place, fmt::format("{} has {} {}s that {} may mean; name one of{}", owner, meant.size(),
                                      noun, quote(name), listed(choices)));
}

class ArgumentCheck {
 public:
  ArgumentCheck(const Launch& launch, const isa::KernelText& kernel)
      : launch_(launch),
        kernel_(kernel),
        name_(quote(source_name(kernel.name))),
        types_(parameter_types(kernel)) {}

  void run() const {
    const std::size_t count = launch_.arguments.size();
    if (count != types_.size()) {
      fail(launch_.arguments_place,
           fmt::format("args has {} item{}, but {} takes {}", count, count == 1 ? "" : "s", name_,
                       types_.size()),
           lacks_scratch_pointers() ? "Triton adds two scratch pointers, usually { u64 = 0 }, { u64 = 0 }"
                                    : kDraft);
    }
    for (std::size_t i = 0; i < count; ++i) {
      check_layout(i);
      if (!launch_.arguments[i].is_aggregate) check_type(i);
    }
  }

 private:
  static constexpr const char* kDraft =
      "`fiber import CUBIN -o FASM --launch FILE` drafts a launch that fits";

  [[noreturn]] void fail(const Place& place, const std::string& cause, const std::string& hint) const {
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const isa::Parameter& parameter = kernel_.parameters[i];
      lines.push_back(fmt::format("args[{}]: {} byte{} at offset {}{}{}", i, parameter.bytes,
                                  parameter.bytes == 1 ? "" : "s", parameter.offset,
                                  types_[i].text.empty() ? "" : ", ", types_[i].text));
    }
    throw InputError(place, fmt::format("{}{}{}\n  hint: {}", cause,
                                        lines.empty() ? "" : "\n  the kernel takes", listed(lines), hint));
  }

  [[nodiscard]] bool lacks_scratch_pointers() const {
    const std::size_t count = launch_.arguments.size();
    return kernel_.required_block && types_.size() == count + 2 &&
           kernel_.parameters[count].bytes == sizeof(std::uint64_t) &&
           kernel_.parameters[count + 1].bytes == sizeof(std::uint64_t);
  }

  void check_layout(std::size_t i) const {
    const Value& argument = launch_.arguments[i];
    const isa::Parameter& parameter = kernel_.parameters[i];
    if (argument.bytes != parameter.bytes) {
      fail(argument.place,
           fmt::format("args[{}] has {} byte{}, but that parameter of {} has {}", i, argument.bytes,
                       argument.bytes == 1 ? "" : "s", name_, parameter.bytes),
           argument.is_aggregate ? "give every member, in order, and `align = N` where the source has alignas"
                                 : kDraft);
    }
    if (argument.is_aggregate && (kernel_.parameter_base + parameter.offset) % argument.alignment != 0) {
      fail(argument.place,
           fmt::format("args[{}] is aligned to {} bytes, but that parameter of {} is not", i,
                       argument.alignment, name_),
           "a member is wider than the source's, or needs a smaller `align`");
    }
  }

  /// An unsigned integer stands for any bits, and so does a zero.
  void check_type(std::size_t i) const {
    const Field& field = launch_.arguments[i].fields.front();
    const ParameterType& type = types_[i];
    const bool is_address = field.kind == Field::Kind::kAddress;
    if (is_address && type.pointers == 1 && type.number != nullptr && field.bits % type.number->bytes != 0) {
      fail(launch_.arguments[i].place,
           fmt::format("args[{}] has the offset {}, which misaligns a {}", i, field.bits, type.text),
           "an offset counts bytes, not elements");
    }
    const bool is_real = field.kind == Field::Kind::kReal;
    const bool is_typed = is_address || ((is_real || field.kind == Field::Kind::kInteger) && field.bits != 0);
    const bool takes_number = type.pointers == 0 && type.number != nullptr && type.components == 1;
    if (!is_typed || (!takes_number && type.pointers == 0)) return;
    const bool takes_real = takes_number && type.number->format.has_value();
    if (is_real ? takes_real && type.number == &data_types()[field.index] : !takes_real) return;
    const std::string_view real =
        takes_real && is_real ? data_types()[field.index].name : "a floating-point number";
    const std::string_view given = is_real ? real : "an integer";
    fail(launch_.arguments[i].place,
         fmt::format("args[{}] is {}, but that parameter of {} is {}", i, is_address ? "an address" : given,
                     name_, quote(type.text)),
         takes_number ? fmt::format("write {{ {} = ... }}", type.base == "bool" ? "bool" : type.number->name)
                      : "write { buffer = \"NAME\" }");
  }

  const Launch& launch_;
  const isa::KernelText& kernel_;
  std::string name_;
  std::vector<ParameterType> types_;
};

void check_block(const Launch& launch, const isa::KernelText& kernel) {
  const exec::Dim3& block = launch.block;
  if (const auto& wanted = kernel.required_block;
      wanted && *wanted != std::array{block.x, block.y, block.z}) {
    throw InputError(
        launch.block_place,
        fmt::format("block is {}, but {} was compiled for {}", to_text({block.x, block.y, block.z}),
                    quote(source_name(kernel.name)), to_text({wanted->begin(), wanted->end()})));
  }
  if (kernel.max_threads != 0 && block.count() > kernel.max_threads) {
    throw InputError(launch.block_place,
                     fmt::format("the kernel's launch bounds allow a block {} threads, not {}",
                                 kernel.max_threads, block.count()));
  }
}

}  // namespace

const isa::KernelText& find_kernel(const isa::Listing& listing, const std::optional<std::string>& entry,
                                   const std::string& file, const Place& place) {
  const std::vector<std::string> symbols = symbols_of(listing.kernels);
  if (entry) return listing.kernels[find_symbol(*entry, symbols, place, file, "kernel")];
  if (symbols.size() == 1) return listing.kernels.front();
  throw InputError(place, fmt::format("{} has {} kernels, so 'entry' must name one of{}", file,
                                      symbols.size(), listed(readable_names(symbols))));
}

const isa::Variable& find_variable(const isa::KernelText& kernel, const Setting& setting) {
  return kernel.variables[find_symbol(setting.variable, symbols_of(kernel.variables), setting.value.place,
                                      quote(source_name(kernel.name)), "variable")];
}

void check_fit(const Launch& launch, const isa::KernelText& kernel) {
  ArgumentCheck(launch, kernel).run();
  check_block(launch, kernel);
  for (const Setting& setting : launch.variables) {
    const isa::Variable& variable = find_variable(kernel, setting);
    if (setting.value.bytes <= variable.bytes) continue;
    throw InputError(setting.value.place,
                     fmt::format("variables.{} has {} bytes, but the variable has only {}", setting.variable,
                                 setting.value.bytes, variable.bytes));
  }
}

}  // namespace fiber::launch
