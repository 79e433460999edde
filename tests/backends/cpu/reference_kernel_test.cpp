#include <gmock/gmock.h>

#include "harness/gemm/workload.h"
#include "tests/backends/cpu/host_case.h"

namespace gemmbench::testing {
namespace {

using namespace std::complex_literals;

std::complex<double> only_result(HostCase& host) {
  host.run(*open_cpu(), "reference");
  return host.output().at(0);
}

TEST(ReferenceKernel, WrapsIntegersLikeTwosComplement) {
  HostCase host(problem_of("shape=1x1x2,types=i32,alpha=-3,beta=2"));
  host.view(Role::a).set_element(0, 0, 0, 2147483647);
  host.view(Role::b).set_element(0, 0, 0, 2147483647);  // (2^31 - 1)^2 = 1 modulo 2^32
  host.view(Role::a).set_element(0, 0, 1, -65536);
  host.view(Role::b).set_element(0, 0, 1, 65537);  // -65536 modulo 2^32
  host.view(Role::c).set_element(0, 0, 0, 1073741824);
  EXPECT_EQ(only_result(host), -3.0 * (1 - 65536) - 2147483648.0);
}

TEST(ReferenceKernel, ConjugatesWithoutTransposing) {
  HostCase host(problem_of("shape=1x1x1,types=c32,layout=jn"));
  host.view(Role::a).set_element(0, 0, 0, 1.0 + 2i);
  host.view(Role::b).set_element(0, 0, 0, 3.0 + 4i);
  EXPECT_EQ(only_result(host), 11.0 - 2i);
}

TEST(ReferenceKernel, AppliesEachBlocksScales) {
  HostCase host(problem_of("shape=1x1x64,types=mxfp8,mxfp4"));
  const MatrixView a = host.view(Role::a);
  const MatrixView b = host.view(Role::b);
  for (int64_t k = 0; k < 64; ++k) {
    a.set_element(0, 0, k, 3);
    b.set_element(0, 0, k, k < 32 ? 1.5 : -6);
    a.set_scale(0, 0, k, k < 32 ? 4 : 0.5);
    b.set_scale(0, 0, k, k < 32 ? 2 : 0.25);
  }
  EXPECT_EQ(only_result(host), 32 * 3 * 1.5 * 8 - 32 * 3 * 6 * 0.125);
}

TEST(ReferenceKernel, RoundsOnlyOnce) {
  // 257 + 2^-30 is nearest to bf16's 258, but by way of f32 it is a tie that goes to 256.
  HostCase host(problem_of("shape=1x1x2,types=f32,f32,bf16"));
  for (int64_t k = 0; k < 2; ++k) {
    host.view(Role::a).set_element(0, 0, k, k == 0 ? 257 : 0x1p-30);
    host.view(Role::b).set_element(0, 0, k, 1);
  }
  EXPECT_EQ(only_result(host), 258.0);
}

/// The definition of the product, on raw f32 pointers.
void multiply_plainly(const Problem& p, HostCase& host) {
  const auto at = [&](Role role, int64_t batch, int64_t row, int64_t col) -> float& {
    const Operand& o = p.operand(role);
    return reinterpret_cast<float*>(
        host.view(role).data)[batch * o.batch_stride + row * o.row_stride + col * o.col_stride];
  };
  for (int64_t index = 0; index < p.batch * p.m * p.n; ++index) {
    const int64_t batch = index / p.n / p.m;
    const int64_t i = index / p.n % p.m;
    const int64_t j = index % p.n;
    float sum = 0;
    for (int64_t k = 0; k < p.k; ++k) {
      sum += at(Role::a, batch, i, k) * at(Role::b, batch, k, j);
    }
    float& c = at(Role::c, batch, i, j);
    c = p.alpha.real() * sum + (p.beta == 0.0 ? 0 : p.beta.real() * c);
  }
}

TEST(ReferenceKernel, FollowsTheDefinitionForAnyStridesAndAcrossTiles) {
  std::mt19937 random(1);
  const auto device = open_cpu({.threads = 2});
  for (int trial = 0; trial < 200; ++trial) {
    const Problem problem =
        trial == 0 ? problem_of("shape=2x65x130x3,beta=1") : random_problem(random, "f32", 9);
    HostCase expected(problem);
    HostCase actual(problem);
    multiply_plainly(problem, expected);
    actual.run(*device, "reference");
    ASSERT_EQ(actual.output(), expected.output()) << to_case(problem);
  }
}

}  // namespace
}  // namespace gemmbench::testing
