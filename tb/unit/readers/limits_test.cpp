// The limits of docs/limits.md, and files as people save them. scripts/limits measures what a refusal costs.
#include <elf.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>

#include "models/base/toml.hpp"
#include "models/config/load.hpp"
#include "models/exec/program.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/npy.hpp"
#include "tb/unit/readers/support.hpp"
#include "tools/import/cubin.hpp"

namespace fiber::test {
namespace {

using Limits = WithFolder;
using SavedFiles = WithFolder;

std::string repeated(const std::string& text, unsigned times) {
  std::string whole;
  for (unsigned i = 0; i < times; ++i) whole += text;
  return whole;
}

testing::AssertionResult refuses_code(const std::string& code, const std::string& part) {
  return refuses(
      [&] { isa::parse_listing(".fasm 1\n.target sm_80\n.kernel k\n" + code + "\n.end\n", "k.fasm"); }, part);
}

TEST_F(Limits, OfAListing) {
  EXPECT_TRUE(
      refuses_code(repeated("NOP\n", 262'145), ":262148: error: a listing has at most 262144 instructions"));
  EXPECT_TRUE(refuses_code(repeated("a:\n", 262'145), "at most 262144 labels"));
  EXPECT_TRUE(refuses_code(std::string(1 << 21, '\n'), "at most 2097152 lines"));
  EXPECT_TRUE(refuses_code("NOP //" + std::string(8187, 'x'), ":4: error: a line has at most 8192 bytes"));
  EXPECT_TRUE(refuses_code("MOV " + repeated("R0, ", 25) + "R0", "at most 24 commas"));
  EXPECT_TRUE(refuses_code("MOV" + repeated(".X", 33), "at most 32 dots"));
}

TEST_F(Limits, OfTheUnsupportedInstructionsThatOneMessageLists) {
  std::string text = ".fasm 1\n.target sm_80\n.kernel k\n";
  for (unsigned i = 0; i < 107; ++i) text += "OP" + std::to_string(i) + "\n";
  const isa::Listing listing = isa::parse_listing(text + ".end", "k.fasm");
  EXPECT_TRUE(refuses([&] { exec::decode(listing, listing.kernels[0]); },
                      "OP99: unsupported instruction\n  and 7 more instructions"));
}

TEST_F(Limits, OfToml) {
  const auto read = [&](const std::string& text) { TomlValue::read(put("a.toml", text)); };
  EXPECT_NO_THROW(read(std::string(256, 'k') + " = 1"));
  EXPECT_TRUE(refuses([&] { read("[t]\n" + std::string(255, 'k') + " = 1"); }, "is longer than 256 bytes"));
  EXPECT_TRUE(refuses([&] { read("a = " + std::string(100'000, '[')); }, "nested"));
  std::string keys;
  for (unsigned i = 0; i < 4096; ++i) keys += "k" + std::to_string(i) + " = 1\n";
  EXPECT_NO_THROW(read(keys));
  EXPECT_TRUE(refuses([&] { read(keys + "more = 1"); }, "has more than 4096 keys"));
}

std::string sample_cubin() { return read_file(FIBER_SOURCE_DIR "/tb/unit/readers/data/kernels-sm_80.cubin"); }

/// Gives the section so many bytes at the end of the file, which repeat its own.
std::string with_section_of(std::string cubin, const std::string& name, std::size_t bytes) {
  Elf64_Ehdr file{};
  std::memcpy(&file, cubin.data(), sizeof file);
  std::vector<Elf64_Shdr> sections(file.e_shnum);
  std::memcpy(sections.data(), &cubin[file.e_shoff], sections.size() * sizeof(Elf64_Shdr));
  for (Elf64_Shdr& section : sections) {
    if (name != &cubin[sections[file.e_shstrndx].sh_offset + section.sh_name]) continue;
    const std::string own = cubin.substr(section.sh_offset, section.sh_size);
    section.sh_offset = cubin.size();
    section.sh_size = bytes;
    if (section.sh_type != SHT_NOBITS) cubin += repeated(own, bytes / own.size() + 1);
  }
  std::memcpy(&cubin[file.e_shoff], sections.data(), sections.size() * sizeof(Elf64_Shdr));
  return cubin;
}

TEST_F(Limits, OfACubin) {
  const auto refuses_section = [](const std::string& name, std::size_t bytes, const std::string& part) {
    return refuses([&] { import::parse_cubin(with_section_of(sample_cubin(), name, bytes), "k.cubin"); },
                   part);
  };
  EXPECT_TRUE(refuses_section(".text.mixed", 262'144 * 16, "instructions, and the limit is 262144"));
  EXPECT_TRUE(refuses_section(".nv.constant3", 65'537, "65537 bytes in a constant bank"));
  EXPECT_TRUE(refuses_section(".nv.shared.mixed", (1ULL << 32) + 4, "4294967300 bytes of shared memory"));
  EXPECT_TRUE(refuses_section(".nv.info.mixed", 8'000'000, "more than the limit of 48 MiB"));
}

TEST(Cubin, ANameCannotAddToItsListing) {
  std::string cubin = sample_cubin();
  for (std::size_t at = 0; (at = cubin.find("empty", at)) != std::string::npos;)
    cubin.replace(at, 5, "k\nNOP");
  EXPECT_TRUE(refuses([&] { import::parse_cubin(cubin, "k.cubin"); }, "a kernel has the name 'k\\x0aNOP'"));
}

TEST_F(SavedFiles, NpyOfEveryVersionIsReadAndOtherFilesAreNamed) {
  const auto read = [&](const std::string& file) {
    return launch::read_npy(put("a é.npy", file), launch::data_type("u8"), {2});
  };
  const auto npy = [](char version, const std::string& descr) {
    const std::string header = "{'descr': " + descr + ", 'fortran_order': False, 'shape': (2,), }\n";
    return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
           std::string(version == 1 ? 1 : 3, '\0') + header + "\1" + '\0';
  };
  const std::vector<std::uint8_t> one_and_zero{1, 0};
  for (const char version : {1, 2, 3}) EXPECT_EQ(read(npy(version, "'|u1'")), one_and_zero);
  EXPECT_EQ(read(npy(1, "'|b1'")), one_and_zero);
  EXPECT_TRUE(refuses([&] { read(npy(4, "'|u1'")); }, "version is 4"));
  EXPECT_TRUE(refuses([&] { read(npy(1, "'<i8'")); }, "hint: save array.astype('u1')"));
  EXPECT_TRUE(refuses([&] { read(npy(1, "[('a', '|u1')]")); }, "records with named fields"));
  EXPECT_TRUE(refuses([&] { read(npy(2, "'|u1'").replace(10, 1, "\1")); }, "the limit is 65535"));
  EXPECT_TRUE(refuses([&] { read("PK\3\4 and so on"); }, "a zip archive, as .npz and .pt files are"));
  EXPECT_TRUE(refuses([&] { read("version https"); }, "Git LFS"));
}

TEST_F(SavedFiles, TomlNamesItsEncodingAndWhatAPathIs) {
  const auto file_in = [&](const std::string& text) {
    return TomlValue::read(put("a.toml", text)).at("f").file();
  };
  const std::string accented = put("é b", "");
  EXPECT_EQ(file_in("\xEF\xBB\xBF# é\r\nf = 'é b'\r\n"), accented);
  EXPECT_TRUE(refuses([&] { file_in("\nf = 'caf\xe9'"); }, "hint: save it as UTF-8"));
  EXPECT_TRUE(refuses([&] { file_in("f = ''"); }, "f is empty"));
  EXPECT_TRUE(refuses([&] { file_in("f = '.'"); }, "which is a folder"));
  EXPECT_TRUE(refuses([&] { file_in(R"(f = 'data\x.npy')"); }, "folders are parted by /"));
  EXPECT_TRUE(refuses([&] { file_in(R"(f = "a.toml\u0000x")"); }, "zero byte"));
}

TEST(MisspeltKeys, GetTheRightOne) {
  const auto set = [](const std::string& assignment) {
    return [=] { config::load_config("a100", FIBER_SOURCE_DIR "/configs", {assignment}); };
  };
  EXPECT_TRUE(refuses(set("crossbar.latency=2"), "did you mean 'fiber.crossbar.latency'?"));
  EXPECT_TRUE(refuses(set("smem=2"), "smem.bytes, smem.latency"));
  EXPECT_TRUE(refuses_code("EXIT ; stal=2", "did you mean 'stall='?"));
  EXPECT_TRUE(refuses_code(".regsiters 8", "did you mean '.registers'?"));
}

// A limit on the size of files fails a write as a full disk does.
TEST_F(Limits, AWriteThatRunsOutOfRoomLeavesWhatWasThere) {
  put("a", "old");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const auto short_one =
      refuses([&] { put("a", std::string(1001, 'x')); }, "cannot write it: File too large");
  const auto long_one =
      refuses([&] { put("a", std::string(100'000, 'x')); }, "cannot write it: File too large");
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(short_one);
  EXPECT_TRUE(long_one);
  EXPECT_EQ(read_file(path("a")), "old");
  EXPECT_EQ(names_in(path(".")), std::vector<std::string>{"a"});
}

}  // namespace
}  // namespace fiber::test
