#include "backends/cpu/cpu_backend.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "harness/gemm/workload.h"
#include "tests/backends/cpu/host_case.h"

namespace gemmbench::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using ::testing::VariantWith;

/// Compares `kernel` with the reference on random problems, and says how many it accepted.
int count_right_answers(Device& device, const std::string& kernel, const std::string& types,
                        int trials) {
  std::mt19937 random(3);
  const auto plain = open_cpu();
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Problem problem = random_problem(random, types, 19);
    problem.b.constant = true;
    HostCase actual(problem);
    HostCase expected(problem);
    try {
      actual.run(device, kernel);
    } catch (const Unsupported&) {
      continue;
    }
    ++accepted;
    expected.run(*plain, "reference");
    EXPECT_TRUE(actual.output() == expected.output()) << kernel << " " << to_case(problem);
  }
  return accepted;
}

auto records_version(const std::string& start) {
  return Contains(Pair("kernel_version", VariantWith<std::string>(StartsWith(start))));
}

TEST(CpuBackend, IsOneDeviceInHostMemory) {
  const std::vector<DeviceInfo> devices = cpu::make_backend()->devices({});
  ASSERT_EQ(devices.size(), 1);
  EXPECT_EQ(devices[0].id, "0");
  EXPECT_TRUE(devices[0].host_memory);
  EXPECT_NE(devices[0].name, "");
  EXPECT_GE(devices[0].cache_bytes, 256 << 10);
  EXPECT_THROW(cpu::make_backend()->open({}, "1"), InputError);
}

TEST(CpuBackend, OffersTheTunedKernelFirstAndSuggestsNames) {
  const auto device = open_cpu();
  HostCase host(problem_of("shape=2x2x2"));
  EXPECT_THAT(device->kernels({}), ElementsAre("tuned", "reference", "onednn"));
  EXPECT_THAT([&] { host.run(*device, "tunde"); }, ThrowsMessage<InputError>(HasSubstr("tuned")));
  EXPECT_GT(count_right_answers(*device, "tuned", "f32", 50), 10);
}

TEST(CpuBackend, MeasuresEachCeilingOnce) {
  const auto device = open_cpu();
  const Ceiling f32 = device->ceiling(problem_of("shape=4x4x4"));
  const Ceiling c64 = device->ceiling(problem_of("shape=1x9x9,types=c64"));
  EXPECT_GT(f32.bytes_per_s, 0);
  EXPECT_GT(f32.flops_per_s, 0);
  EXPECT_EQ(c64.bytes_per_s, f32.bytes_per_s);
  EXPECT_GT(c64.flops_per_s, 0);
  EXPECT_EQ(device->ceiling(problem_of("shape=1x9x9")).flops_per_s, f32.flops_per_s);
}

TEST(CblasKernel, RealLibrariesAgreeWithTheReferenceOnEveryMappedLayout) {
  for (const auto& [library, version] :
       {std::pair{"libopenblas.so.0", "OpenBLAS 0."}, {"libblis.so.4", "BLIS "}}) {
    const auto device = open_cpu({.library = library});
    EXPECT_THAT(device->kernels({}), ElementsAre("library"));
    for (const char* types : {"f32", "f64", "c32", "c64"}) {
      EXPECT_GT(count_right_answers(*device, "library", types, 400), 150) << library << types;
    }
    HostCase host(problem_of("shape=2x2x2"));
    host.run(*device, "library");
    EXPECT_THAT(host.facts().entries, records_version(version));
  }
}

TEST(CblasKernel, AMissingSymbolOrTypeIsUnsupported) {
  const auto device = open_cpu({.library = "libm.so.6"});
  EXPECT_THAT([&] { HostCase(problem_of("shape=2x2x2,types=f64")).run(*device, "library"); },
              ThrowsMessage<Unsupported>(HasSubstr("libm.so.6 has no cblas_dgemm")));
  EXPECT_THAT([&] { HostCase(problem_of("shape=2x2x2,types=bf16")).run(*device, "library"); },
              ThrowsMessage<Unsupported>(HasSubstr("CBLAS has no bf16")));
}

TEST(CblasKernel, AFileThatWillNotOpenIsBadInput) {
  EXPECT_THAT([] { open_cpu({.library = "/missing/libblas.so"}); },
              ThrowsMessage<InputError>(HasSubstr("/missing/libblas.so")));
}

TEST(OneDnnKernel, AgreesWithTheReferenceWithAndWithoutPrepacking) {
  for (const bool prepack : {false, true}) {
    const auto device = open_cpu({.prepack = prepack});
    EXPECT_GT(count_right_answers(*device, "onednn", "f32", 200), 60);
    EXPECT_GT(count_right_answers(*device, "onednn", "u8,i8", 200), 15);
    // Processors without AVX-512 have no bf16 in oneDNN.
    count_right_answers(*device, "onednn", "bf16", 100);
  }
}

TEST(OneDnnKernel, PrepacksOnlyConstantWeightsAndOnlyOnRequest) {
  const auto prepacked_bytes = [](bool prepack, bool constant) {
    Problem problem = problem_of("shape=8x64x32");
    problem.b.constant = constant;
    HostCase host(problem);
    const Plan plan = host.run(*open_cpu({.prepack = prepack}), "onednn");
    EXPECT_THAT(host.facts().entries, records_version("oneDNN "));
    return plan.prepacked_bytes;
  };
  EXPECT_GE(prepacked_bytes(true, true), 64 * 32 * 4);
  EXPECT_EQ(prepacked_bytes(true, false), 0);
  EXPECT_EQ(prepacked_bytes(false, true), 0);
}

TEST(OneDnnKernelDeathTest, AMissingLibraryCostsOnlyThatKernel) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_without_library = [] {
    setenv("GEMMBENCH_ONEDNN", "/missing/libdnnl.so", 1);
    const auto device = open_cpu();
    HostCase host(problem_of("shape=2x2x2"));
    host.run(*device, "tuned");
    try {
      host.run(*device, "onednn");
    } catch (const Unsupported& error) {
      fmt::print(stderr, "{}", error.what());
      std::_Exit(0);
    }
  };
  EXPECT_EXIT(run_without_library(), ::testing::ExitedWithCode(0), "/missing/libdnnl.so");
}

}  // namespace
}  // namespace gemmbench::testing
