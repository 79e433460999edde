#include "harness/kernels/job_identity.h"

#include <gmock/gmock.h>

#include "harness/kernels/bundle.h"
#include "tests/testing/environment.h"

namespace gemmbench {
namespace {

using testing::write_text;

CompileJob job_under(const std::string& root, const std::string& tile = "64") {
  return {.command = {root + "/bin/cc", "-I" + root + "/include", "--sysroot=" + root + "/system",
                      "-DBM=" + tile, root + "/k.c", "-o", "{binary}"}};
}

TEST(PortableJobHash, HoldsAcrossInstallationsButNotAcrossFlags) {
  const std::string hash = portable_job_hash(job_under("/opt/one"));
  EXPECT_EQ(portable_job_hash(job_under("/home/a user/two")), hash);
  EXPECT_NE(portable_job_hash(job_under("/opt/one", "32")), hash);
  EXPECT_NE(portable_job_hash(job_under("/opt/one", "8/2/1")),
            portable_job_hash(job_under("/opt/one", "4/2/1")));
}

TEST(CacheKey, ChangesWithEverySourceAndWithNothingElse) {
  const testing::Scratch scratch;
  const std::filesystem::path root = scratch / "a folder";
  for (const char* folder : {"bin", "include/deep", "parts"}) {
    std::filesystem::create_directories(root / folder);
  }
  const std::map<std::string, std::string> inputs = {
      {"k.c", "#include \"parts/body.c\"\n # include <deep/x>\n"},
      {"parts/body.c", "#include \"../k.c\"\n"},
      {"include/deep/x", ""},
      {"beside.h", ""},
      {"bin/cc", ""}};
  for (const auto& [name, text] : inputs) {
    write_text(root / name, text);
  }
  const CompileJob job = job_under(root);
  std::set<std::string> keys = {cache_key(job, "1.0"), cache_key(job, "1.1")};
  for (const auto& [name, text] : inputs) {
    write_text(root / name, text + "// edited\n");
    EXPECT_TRUE(keys.insert(cache_key(job, "1.0")).second) << name;
  }
  write_text(root / "results.json", "{}");
  EXPECT_TRUE(keys.contains(cache_key(job, "1.0")));
  EXPECT_EQ(keys.size(), 2 + inputs.size());
}

TEST(Bundle, AnyChangedOrMissingByteIsRefused) {
  const testing::Scratch scratch;
  write_text(scratch / "k.bin", std::string("a\n\0b", 4));
  const Artefact artefact = compile({.binary = scratch / "k.bin"}, scratch.path(), {});
  const std::string whole = serialize({.binaries = {store(artefact, "key")}});
  const auto read = [&](const std::string& bytes) {
    write_text(scratch / "b", bytes);
    Bundle bundle;
    read_bundle(scratch / "b", bundle);
    return bundle;
  };
  EXPECT_EQ(read(whole).binaries.at(0).content, std::string("a\n\0b", 4));
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    EXPECT_ANY_THROW(read(damaged)) << at;
    EXPECT_ANY_THROW(read(whole.substr(0, at))) << at;
  }
}

}  // namespace
}  // namespace gemmbench
