#include "reports/output.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "harness/gemm/errors.h"
#include "tests/reports/samples.h"
#include "tests/testing/environment.h"

namespace gemmbench::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

ptrdiff_t count_files(const Scratch& scratch) {
  return std::distance(fs::directory_iterator(scratch.path()), {});
}

TEST(Output, CheckingLeavesEverythingAsItWas) {
  const Scratch scratch;
  write_text(scratch / "old.json", "last night");
  check_output(scratch / "old.json");
  check_output(scratch / "new.CSV");
  EXPECT_EQ(read_text(scratch / "old.json"), "last night");
  EXPECT_EQ(count_files(scratch), 1);
}

TEST(Output, CheckingRefusesWhatCouldNotBeWritten) {
  const Scratch scratch;
  fs::create_directory(scratch / "folder.md");
  fs::create_symlink("loop.md", scratch / "loop.md");
  const auto check = [&](const std::string& name) {
    return [&, name] { check_output(scratch / name); };
  };
  EXPECT_THAT(check("run.txt"), ThrowsMessage<InputError>(HasSubstr(".json, .csv")));
  EXPECT_THAT(check("absent/run.md"),
              ThrowsMessage<InputError>(HasSubstr("folder does not exist")));
  EXPECT_THAT(check("folder.md"), ThrowsMessage<InputError>(HasSubstr("Is a directory")));
  EXPECT_THAT(check("loop.md"), ThrowsMessage<InputError>(HasSubstr("symbolic links")));
}

TEST(Output, KeepsLinksAndPermissions) {
  const Scratch scratch;
  const fs::perms only_owner = fs::perms::owner_read | fs::perms::owner_write;
  write_text(scratch / "real", "old");
  fs::permissions(scratch / "real", only_owner);
  fs::create_symlink("real", scratch / "latest.md");
  write_output(scratch / "latest.md", sample_run());
  EXPECT_TRUE(fs::is_symlink(scratch / "latest.md"));
  EXPECT_THAT(read_text(scratch / "real"), HasSubstr("3 cases"));
  EXPECT_EQ(fs::status(scratch / "real").permissions(), only_owner);
}

TEST(Output, AWriteThatStopsHalfWayLeavesTheOldFile) {
  const Scratch scratch;
  write_text(scratch / "run.json", "last night");
  const auto write_under_limit = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit = {500, 500};
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      write_output(scratch / "run.json", sample_run());
    } catch (const InputError& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(2);
    }
  };
  EXPECT_EXIT(write_under_limit(), ::testing::ExitedWithCode(2), "run.json: File too large");
  EXPECT_EQ(read_text(scratch / "run.json"), "last night");
  EXPECT_EQ(count_files(scratch), 1);
}

TEST(Output, NoFormatShowsTheSpeedOfAWrongOrEmulatedCase) {
  const Scratch scratch;
  for (const char* name : {"a.json", "a.csv", "a.md", "a.xml", "a.prom"}) {
    write_output(scratch / name, {.results = {wrong("shape=1x2x3"), emulated("shape=1x2x3")}});
    EXPECT_THAT(read_text(scratch / name), Not(::testing::ContainsRegex("777|[ ,]250|2.5e")))
        << name;
  }
}

}  // namespace
}  // namespace gemmbench::testing
