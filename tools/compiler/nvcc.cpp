#include "tools/compiler/nvcc.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>

#include "models/base/definition.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/isa/fasm.hpp"
#include "tools/import/cubin.hpp"
#include "tools/import/disassembly.hpp"
#include "tools/import/link.hpp"
#include "tools/toolchain/folders.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::compiler {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFrame = "//## File \"";

/// nvcc hands its arguments to a shell. So the user's paths and definitions reach it only in files and links.
class Workspace {
 public:
  Workspace(const std::string& source, const std::vector<std::string>& definitions) : source_(source) {
    read_text_file(source);  // for its errors, which are clearer than nvcc's
    fs::create_directory_symlink(canonical_path(toolchain::data_path("tools/compiler/include")),
                                 folder_.path("include"));
    fs::create_directory_symlink(fs::absolute(source).parent_path(), folder_.path(kLink));
    const std::string name = fs::path(source).filename();
    if (name.find_first_of("\"\n\\") != std::string::npos) {
      throw InputError({source},
                       "nvcc cannot take a file with a quote, a backslash or a line break in its name");
    }
    std::string text;
    for (const std::string& definition : definitions) text += define(definition);
    write_file(folder_.path("main.cu"), text + fmt::format("#include \"{}/{}\"\n", kLink, name));
  }

  [[nodiscard]] toolchain::ProcessResult run(const std::vector<std::string>& arguments) const {
    return toolchain::run_in_scratch(arguments, folder_.path());
  }
  [[nodiscard]] std::string path(const std::string& name) const { return fs::path(folder_.path()) / name; }

  /// Returns nvcc's messages, or throws them.
  std::string compile(isa::Architecture architecture, const std::string& stage,
                      const std::string& output) const {
    const toolchain::ProcessResult built =
        run({fs::absolute(toolchain::require_cuda_tool("nvcc")), stage, "-std=c++17", "-lineinfo",
             "-Iinclude", fmt::format("-arch={}", isa::name_of(architecture)), "-o", output, "main.cu"});
    std::string messages = in_users_terms(built.out + built.err);
    if (built.status != 0) throw InputError({source_}, "nvcc cannot compile it\n" + messages);
    return messages;
  }

  /// Spells paths through the link as the user would.
  [[nodiscard]] std::string in_users_terms(std::string text) const {
    const std::string folder = (fs::path(source_).parent_path() / "").string();
    for (const std::string& link :
         {canonical_path(folder_.path()) + "/" + kLink + "/", std::string(kLink) + "/"}) {
      for (auto at = text.find(link); at != std::string::npos; at = text.find(link, at + folder.size())) {
        text.replace(at, link.size(), folder);
      }
    }
    return text;
  }

  [[nodiscard]] static bool is_users(std::string_view path) {
    return path.find(kLink) != std::string_view::npos;
  }

 private:
  static constexpr const char* kLink = "fiber-source-folder";

  static std::string define(const std::string& definition) {
    const std::size_t equals = definition.find('=');
    if (!is_definition(definition)) {
      throw InputError({}, fmt::format("-D takes NAME or NAME=VALUE on one line, not {}", quote(definition)));
    }
    return fmt::format("#define {} {}\n", defined_name(definition),
                       equals == std::string::npos ? "1" : definition.substr(equals + 1));
  }

  toolchain::TemporaryFolder folder_;
  std::string source_;
};

/// Before an instruction stand the calls that it was inlined through, innermost first. This keeps the
/// innermost that is in the user's files, and not in fiber.cuh or CUDA's headers.
std::string keep_users_frames(std::string_view disassembly) {
  std::string kept;
  bool found = false;
  for (const std::string_view line : split(disassembly, '\n')) {
    std::string_view frame = trim(line);
    const bool is_frame = consume(frame, kFrame);
    const bool wanted = is_frame && !found && Workspace::is_users(frame.substr(0, frame.find('"')));
    found = is_frame && (found || wanted);
    if (!is_frame || wanted) kept.append(line).push_back('\n');
  }
  return kept;
}

/// ptxas tells that it has slowed wgmma down as mere information, once for each line of a PTX file that the
/// user never sees. This gives one warning for each cause and kernel.
std::string with_wgmma_warnings(const std::string& messages, const std::string& source) {
  constexpr std::string_view kCodeStart = "(C75";
  std::string result;
  std::set<std::string> warned;
  for (const std::string_view line : split(messages, '\n')) {
    const std::size_t code = line.find(kCodeStart);
    if (!line.starts_with("ptxas") || code == std::string_view::npos) {
      if (!line.empty()) result.append(line).push_back('\n');
      continue;
    }
    std::string cause(line.substr(code));
    if (const std::size_t place = cause.find(" in around line "); place != std::string::npos) {
      cause.erase(place, cause.find(" by compiler") - place);
    }
    if (!warned.insert(cause).second) continue;
    result += fmt::format(
        "{}: warning: nvcc has serialised wgmma, which costs speed: {}\n"
        "  hint: touch accumulators and A fragments only before wgmma::fence and after wgmma::wait, and let "
        "whole warpgroups take each branch\n",
        source, cause);
  }
  return result;
}

}  // namespace

NvccResult run_nvcc(const std::string& source, isa::Architecture architecture,
                    const std::vector<std::string>& definitions) {
  const Workspace workspace(source, definitions);
  const std::string messages = workspace.compile(architecture, "-cubin", "main.cubin");
  const std::string nvdisasm = toolchain::require_cuda_tool("nvdisasm");

  import::Cubin cubin = import::parse_cubin(read_file(workspace.path("main.cubin")), source);
  const toolchain::ProcessResult shown =
      workspace.run({fs::absolute(nvdisasm), "-c", "-hex", "-gi", "main.cubin"});
  if (shown.status != 0)
    throw InputError({source}, "nvdisasm cannot read what nvcc made of it\n" + shown.err);
  auto functions = import::parse_disassembly(keep_users_frames(shown.out), source);
  NvccResult result{{.file = source, .architecture = architecture}, with_wgmma_warnings(messages, source)};
  for (isa::KernelText& kernel : cubin.kernels) {
    import::link(kernel, cubin, functions, source);
    for (isa::Statement& statement : kernel.statements) {
      statement.source.file = fs::path(workspace.in_users_terms(statement.source.file)).lexically_normal();
    }
    result.listing.kernels.push_back(std::move(kernel));
  }
  return result;
}

std::vector<std::string> files_read_by_nvcc(const std::string& source, isa::Architecture architecture,
                                            const std::vector<std::string>& definitions) {
  const Workspace workspace(source, definitions);
  workspace.compile(architecture, "-E", "main.ii");
  const std::string text = read_file(workspace.path("main.ii"));
  std::vector<std::string> files;
  std::set<std::string> seen;
  // The preprocessor marks its entry into a file so: # 1 "PATH" 1
  for (std::string_view line : split(text, '\n')) {
    if (!consume(line, "# 1 ")) continue;
    std::string name;
    int flag = 0;
    std::istringstream{std::string(line)} >> std::quoted(name) >> flag;
    if (flag == 1 && seen.insert(name).second) files.push_back(canonical_path(workspace.path(name)));
  }
  return files;
}

}  // namespace fiber::compiler
