#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "models/base/draft_file.hpp"
#include "models/base/error.hpp"
#include "models/base/text.hpp"
#include "tb/unit/readers/support.hpp"
#include "tools/toolchain/hash.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::test {
namespace {

using Files = WithFolder;

TEST_F(Files, ReadingNamesTheCause) {
  EXPECT_TRUE(refuses([&] { read_file(path("none")); }, "none: error: cannot read it: No such file"));
  EXPECT_TRUE(refuses([&] { read_file(path(".")); }, "Is a directory"));
  ASSERT_EQ(symlink("gone", path("link").c_str()), 0);
  EXPECT_TRUE(refuses([&] { read_file(path("link")); }, "No such file or directory (it is a link to gone)"));
  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  EXPECT_TRUE(refuses([&] { read_file(path("pipe")); }, "it is a pipe or a device"));
  EXPECT_TRUE(refuses([&] { read_file(put("a", "12345"), 4); }, "it has 5 bytes, and the limit is 4"));
  EXPECT_TRUE(refuses([&] { read_text_file(put("a", std::string("\xff\xfek\0", 4))); }, "UTF-16"));
  EXPECT_TRUE(refuses([&] { read_text_file(put("a", "one\rtwo\r")); }, "CR alone"));
  EXPECT_EQ(read_text_file(put("a", "\xEF\xBB\xBFtext")), "text");
}

TEST_F(Files, WritingFollowsALinkAndLeavesNoDraft) {
  ASSERT_EQ(symlink(put("target", "old").c_str(), path("link").c_str()), 0);
  write_file(path("link"), "new");
  EXPECT_EQ(read_file(path("target")), "new");
  make_folder(path("folder"));
  EXPECT_TRUE(refuses([&] { write_file(path("folder"), "text"); }, "cannot write it: Is a directory"));
  EXPECT_EQ(names_in(path(".")), (std::vector<std::string>{"folder", "link", "target"}));
}

TEST_F(Files, AWriterThatFailsLeavesWhatWasThere) {
  const auto fail = [](std::ostream& out) {
    out << "half";
    throw InputError({}, "the writer failed");
  };
  EXPECT_TRUE(refuses([&] { write_file(put("a", "old"), fail); }, "the writer failed"));
  EXPECT_EQ(read_file(path("a")), "old");
  EXPECT_EQ(names_in(path(".")), std::vector<std::string>{"a"});
}

TEST_F(Files, OneMayBeWrittenWhileAnotherIs) {
  write_file(path("outer"), [&](std::ostream& out) {
    out << "first " << std::flush;
    require_writable(path("inner"));
    write_file(path("inner"), "between");
    out << "last";
  });
  EXPECT_EQ(read_file(path("outer")), "first last");
  EXPECT_EQ(read_file(path("inner")), "between");
}

TEST_F(Files, ASignalLeavesWhatWasThereAndNoDraft) {
  const auto interrupted = [&] {
    remove_drafts_on_signals();
    write_file(path("a"), [](std::ostream& out) {
      out << "half" << std::flush;
      std::raise(SIGTERM);
    });
  };
  put("a", "old");
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(read_file(path("a")), "old");
  EXPECT_EQ(names_in(path(".")), std::vector<std::string>{"a"});
}

TEST_F(Files, AReplacedFileKeepsItsPermissions) {
  using std::filesystem::perms;
  std::filesystem::permissions(put("private", "old"), perms::owner_read | perms::owner_write);
  EXPECT_EQ(std::filesystem::status(put("private", "new")).permissions(),
            perms::owner_read | perms::owner_write);
}

TEST(Text, SuggestsTheNearestWordOrListsThemAll) {
  EXPECT_EQ(did_you_mean("Blok", {"grid", "block"}), "\n  hint: did you mean 'block'?");
  EXPECT_EQ(did_you_mean("threads", {"grid", "block"}), "\n  hint: the choices are grid, block");
  EXPECT_EQ(quote("a\nb"), "'a\\x0ab'");
}

TEST_F(Files, AProcessGetsItsArgumentsAsText) {
  put("here", "");
  const auto result = toolchain::run_process(
      {"sh", "-c", "printf %s \"$1\"; ls >&2; exit 3", "sh", "$(date) 'a b'; *"}, path("."));
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "$(date) 'a b'; *");
  EXPECT_EQ(result.err, "here\n");
  EXPECT_THROW(toolchain::run_process({path("none")}), MissingProgram);
}

TEST_F(Files, AProgramOnARelativePathRunsInAnotherFolder) {
  const std::string old_path = std::getenv("PATH");
  const std::filesystem::path shell = toolchain::require_program("sh", "dash");
  setenv("PATH", std::filesystem::relative(shell.parent_path()).c_str(), 1);
  const std::string found = toolchain::require_program("sh", "dash");
  setenv("PATH", old_path.c_str(), 1);
  EXPECT_TRUE(found.starts_with('/'));
  EXPECT_EQ(toolchain::run_in_scratch({found, "-c", "echo $TMPDIR"}, path(".")).out, ".\n");
}

TEST(Toolchain, RemovesATemporaryFolderWithItsContents) {
  std::string path;
  {
    const toolchain::TemporaryFolder folder;
    write_file(folder.path("file"), "text");
    path = folder.path();
  }
  EXPECT_FALSE(is_folder(path));
}

TEST(Toolchain, HashesAsFips180Says) {
  EXPECT_EQ(toolchain::sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace fiber::test
