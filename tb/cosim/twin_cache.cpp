#include "tb/cosim/twin_cache.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <memory>
#include <semaphore>
#include <utility>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tb/cosim/harness.hpp"
#include "tb/cosim/whole_model.hpp"
#include "tools/toolchain/cores.hpp"
#include "tools/toolchain/folders.hpp"
#include "tools/toolchain/hash.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::cosim {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::string_view kVerilatorFlags =
    "--cc --top-module twin --prefix Vtwin --Mdir model --assert --no-timing "
    "--timescale-override 1ns/100ps "
    "--output-split 0 -fno-dfg --expand-limit 16 -Wno-fatal -Werror-WIDTH -Werror-PINMISSING -Werror-MODDUP";
constexpr std::string_view kCompilerFlags = "-std=c++17 -w -fPIC -fvisibility=hidden";
/// -O2 takes half as long again to compile, and runs no faster.
constexpr std::string_view kOptimiserFlags =
#ifdef __AVX2__
    "-march=x86-64-v3 "
#endif
    "-O1 -fstrict-aliasing -ftree-vectorize";
constexpr const char* kCacheName = "twins";
constexpr unsigned kQuotedLines = 20;
constexpr unsigned kKeyDigits = 24;

struct File {
  std::string name;
  std::string text;
};

/// All that a cached file is made from.
struct Recipe {
  std::string name;
  std::vector<File> files;
  std::string verilator_flags;
  std::string compiler_flags;

  [[nodiscard]] std::string cache_path(std::string_view extension) const {
    std::string all = fmt::format("{}\n{}\n", verilator_flags, compiler_flags);
    for (const File& file : files) all += fmt::format("{} {}\n{}", file.name, file.text.size(), file.text);
    return fmt::format("{}/{}-{}.{}", toolchain::cache_folder(kCacheName), name,
                       toolchain::sha256(all).substr(0, kKeyDigits), extension);
  }

  void write_into(const toolchain::TemporaryFolder& folder) const {
    for (const File& file : files) write_file(folder.path(file.name), file.text);
  }
};

File shim_file(const std::string& name) {
  return {name, read_file(toolchain::data_path("tb/cosim/shim/" + name))};
}

std::string verilator_flags(TwinBuild build) {
  // Once a unit's slices are inlined, Verilator tests an enable that they share only once. Counters prevent
  // that.
  return fmt::format("{} {} {}", kVerilatorFlags, build.trace ? "--trace" : "",
                     build.coverage ? "--coverage-line" : "--inline-mult -1");
}

std::string compiler_flags(const RtlUnit& unit, TwinBuild build) {
  // A user's RTL may print, read the time, or keep state outside the model's bytes.
  const bool may_skip = !build.trace && !unit.replaced;
  return fmt::format("{} {} -DVM_TRACE={:d} -DVM_COVERAGE={:d} -DMAY_SKIP_CYCLES={:d}", kCompilerFlags,
                     kOptimiserFlags, build.trace, build.coverage, may_skip);
}

Recipe recipe_of(const TwinDesign& design, TwinBuild build) {
  Recipe recipe{.name = design.unit.name,
                .verilator_flags = verilator_flags(build),
                .compiler_flags = compiler_flags(design.unit, build)};
  for (const char* name : {"twin.vlt", "twin.cpp", "circuit.hpp", "runtime.hpp", "runtime.cpp"}) {
    recipe.files.push_back(shim_file(name));
  }
  for (const auto* sources : {&design.unit.sources, &design.unit.contract}) {
    for (const std::string& source : *sources) {
      const std::string name = name_of_copy(design.unit, source);
      if (std::ranges::count(recipe.files, name, &File::name) == 0)
        recipe.files.push_back({name, read_text_file(source)});
    }
  }
  recipe.files.push_back({"twin.sv", harness_of(design.unit, design.ports)});
  return recipe;
}

Arguments command(const std::string& program, std::string_view flags, const Arguments& more) {
  Arguments arguments{program};
  for (const std::string_view flag : words_of(flags)) arguments.emplace_back(flag);
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

/// The first lines of a tool's complaint, as further lines of an Error's cause.
std::string quoted_lines(std::string_view text) {
  std::string lines;
  unsigned count = 0;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && count++ < kQuotedLines) lines += fmt::format("\n  {}", line);
  }
  return lines;
}

std::string hint_for(const RtlUnit& unit, std::string_view complaint) {
  if (complaint.find("Cannot find include file") != std::string_view::npos)
    return "a twin is built from this one file; `verilator -E -P` joins it with those that it includes";
  return fmt::format("it must hold a module {} with the parameters and ports of {}", unit.top,
                     toolchain::data_path(fmt::format("rtl/{}.sv", unit.top)));
}

class Builder {
 public:
  explicit Builder(bool trace) : trace_(trace) {}

  /// Compiles Verilator's runtime, unless that is cached, and returns its object file.
  std::string build_runtime() {
    const Recipe recipe{
        .name = "runtime",
        .files = {shim_file("runtime.hpp"), shim_file("runtime.cpp"), {"versions", versions()}},
        .compiler_flags = fmt::format("{} -O1 -DVM_TRACE={:d}", kCompilerFlags, trace_)};
    std::string path = recipe.cache_path("o");
    if (is_file(path)) return path;
    const toolchain::TemporaryFolder folder;
    recipe.write_into(folder);
    fmt::print(stderr, "Compiling Verilator's runtime\n");
    compile(recipe, folder, {"-c", "runtime.cpp", "-o", "runtime.o"});
    write_file(path, read_file(folder.path("runtime.o")));
    return path;
  }

  void build_twin(const RtlUnit& unit, const Recipe& recipe, const std::shared_future<std::string>& runtime) {
    const toolchain::TemporaryFolder folder;
    recipe.write_into(folder);
    verilate(unit, recipe, folder);
    write_file(folder.path("whole.cpp"), whole_model(folder.path("model")));
    compile(recipe, folder, {"-Imodel", "-c", "whole.cpp", "-o", "whole.o"});
    compile(recipe, folder,
            {"-shared", "-pthread", "-s", "-Wl,-z,defs", "whole.o", runtime.get(), "-o", "twin.so"});
    write_file(recipe.cache_path("so"), read_file(folder.path("twin.so")));
    fmt::print(stderr, "Built the twin of {}\n", unit.top);
  }

 private:
  /// Runs no more programs at once than there are cores.
  toolchain::ProcessResult run(const Arguments& arguments, const std::string& folder) {
    cores_.acquire();
    const auto release = [](std::counting_semaphore<>* cores) { cores->release(); };
    const std::unique_ptr<std::counting_semaphore<>, decltype(release)> held(&cores_, release);
    return toolchain::run_in_scratch(arguments, folder);
  }

  [[nodiscard]] std::string versions() const {
    return toolchain::run_process({verilator_, "--version"}).out +
           toolchain::run_process({compiler_, "--version"}).out;
  }

  void verilate(const RtlUnit& unit, const Recipe& recipe, const toolchain::TemporaryFolder& folder) {
    Arguments inputs;
    for (const File& file : recipe.files) {
      if (file.name.ends_with(".vlt") || file.name.ends_with(".sv")) inputs.push_back(file.name);
    }
    const toolchain::ProcessResult result =
        run(command(verilator_, recipe.verilator_flags, inputs), folder.path());
    if (result.status == 0) return;
    throw InputError(
        {unit.sources.back()},
        fmt::format("Verilator cannot build this as the {}:{}\n  hint: {}", unit.name,
                    with_users_path(unit, quoted_lines(result.err)), hint_for(unit, result.err)));
  }

  void compile(const Recipe& recipe, const toolchain::TemporaryFolder& folder, Arguments arguments) {
    arguments.insert(arguments.end(), {"-I" + includes_, "-I" + includes_ + "/vltstd"});
    const toolchain::ProcessResult result =
        run(command(compiler_, recipe.compiler_flags, arguments), folder.path());
    if (result.status != 0) {
      throw InputError({}, fmt::format("{} cannot build a twin:{}", compiler_, quoted_lines(result.err)));
    }
  }

  [[nodiscard]] std::string verilator_root() const {
    const std::string line = toolchain::run_process({verilator_, "--getenv", "VERILATOR_ROOT"}).out;
    return line.substr(0, line.find('\n'));
  }

  bool trace_;
  std::string verilator_ = toolchain::require_program("verilator", "verilator");
  std::string compiler_ = toolchain::require_program("c++", "g++");
  std::string includes_ = verilator_root() + "/include";
  std::counting_semaphore<> cores_{toolchain::usable_cores()};
};

std::vector<std::string> cached_twins(const std::vector<TwinDesign>& designs, TwinBuild build) {
  std::vector<std::string> paths;
  std::vector<std::pair<const RtlUnit*, Recipe>> missing;
  for (const TwinDesign& design : designs) {
    Recipe recipe = recipe_of(design, build);
    paths.push_back(recipe.cache_path("so"));
    if (!is_file(paths.back())) missing.emplace_back(&design.unit, std::move(recipe));
  }
  if (missing.empty()) return paths;

  Builder builder(build.trace);
  toolchain::prepare_cache(kCacheName);
  fmt::print(stderr, "Building {} of the Verilated twins, which later runs find in {}\n", missing.size(),
             toolchain::cache_folder(kCacheName));
  const std::shared_future runtime =
      std::async(std::launch::async, &Builder::build_runtime, &builder).share();
  std::vector<std::future<void>> builds;
  builds.reserve(missing.size());
  for (const auto& [unit, recipe] : missing) {
    builds.push_back(std::async(std::launch::async, &Builder::build_twin, &builder, *unit, recipe, runtime));
  }
  for (std::future<void>& built : builds) built.get();
  return paths;
}

/// The object stays loaded: Verilator's runtime leaves thread-local state that points into it.
MakeCircuit load(const std::string& path) {
  void* object = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* make = object == nullptr ? nullptr : dlsym(object, "fiber_make_twin");
  if (make == nullptr) {
    throw InputError(
        {path},
        fmt::format("cannot load this twin: {}\n  hint: delete it, and it is built again", dlerror()));
  }
  return reinterpret_cast<MakeCircuit>(make);
}

}  // namespace

std::vector<MakeCircuit> load_twins(const std::vector<TwinDesign>& designs, TwinBuild build) {
  std::vector<MakeCircuit> makers;
  for (const std::string& path : cached_twins(designs, build)) makers.push_back(load(path));
  return makers;
}

std::string name_of_copy(const RtlUnit& unit, const std::string& source) {
  return source == unit.sources.back() ? unit.top + ".sv" : source.substr(source.rfind('/') + 1);
}

std::string with_users_path(const RtlUnit& unit, std::string message) {
  if (!unit.replaced) return message;
  const std::string copy = unit.top + ".sv";
  const std::string& path = unit.sources.back();
  for (auto at = message.find(copy); at != std::string::npos; at = message.find(copy, at + path.size())) {
    message.replace(at, copy.size(), path);
  }
  return message;
}

}  // namespace fiber::cosim
