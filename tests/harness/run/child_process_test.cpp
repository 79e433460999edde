#include "backends/support/child_process.h"

#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tests/testing/environment.h"

namespace gemmbench {
namespace {

using Cause = ProcessEnd::Cause;

ProcessOutcome shell(const std::string& script, const ProcessLimits& limits = {}) {
  return run_process({{"sh", "-c", script}, {"GREETING=hello"}, "/"}, limits);
}

bool ends_soon(const std::string& pid) {
  for (int i = 0; i < 500; ++i) {
    std::string stat;
    std::getline(std::ifstream("/proc/" + pid + "/stat"), stat);
    if (stat.empty() || stat.find(") Z") != std::string::npos) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

TEST(ChildProcess, GivesStatusAndBothStreams) {
  const ProcessOutcome outcome = shell("echo $GREETING; pwd >&2; exit 3");
  EXPECT_EQ(outcome.output, "hello\n/\n");
  EXPECT_EQ(to_string(outcome.end), "exited with status 3");
  EXPECT_EQ(shell("kill -SEGV $$").end.code, SIGSEGV);
}

TEST(ChildProcess, AMissingProgramIsNamed) {
  EXPECT_THAT(
      [] { run_process({{"no-such-compiler"}}, {}); },
      ::testing::ThrowsMessage<std::system_error>(::testing::HasSubstr("no-such-compiler")));
}

TEST(ChildProcess, ADeadlineEndsGrandchildrenToo) {
  const ProcessOutcome outcome = shell("sleep 100 & printf $!; wait", {.seconds = 1});
  EXPECT_EQ(outcome.end.cause, Cause::timed_out);
  ASSERT_THAT(outcome.output, ::testing::Not(::testing::IsEmpty()));
  EXPECT_TRUE(ends_soon(outcome.output));
}

TEST(ChildProcess, MemoryCountsOverTheWholeTree) {
  const ProcessOutcome outcome =
      shell("(head -c 400M /dev/zero; sleep 100) | tail", {60, 100 << 20});
  EXPECT_EQ(outcome.end.cause, Cause::out_of_memory);
  EXPECT_GT(outcome.end.peak_bytes, 100 << 20);
}

TEST(ChildProcess, EndlessOutputKeepsItsStartAndEnd) {
  const std::string output = shell("echo first; head -c 20M /dev/zero; echo last").output;
  EXPECT_LT(output.size(), 2 << 20);
  EXPECT_TRUE(output.starts_with("first") && output.ends_with("last\n"));
}

}  // namespace
}  // namespace gemmbench
