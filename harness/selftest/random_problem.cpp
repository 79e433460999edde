#include "harness/selftest/random_problem.h"

#include <algorithm>

#include "harness/selftest/model_kernel.h"

namespace gemmbench::selftest {
namespace {

using check::Random;

std::string random_types(Random& random) {
  const auto real = [&] {
    return pick(random, {"f32", "f16", "bf16", "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e2m1",
                         "mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "nvfp4",
                         "e4m3fn:row", "e4m3fn:tensor", "bf16:row", "e2m1:tensor"});
  };
  const auto integer = [&] { return pick(random, {"i8", "u8", "i16", "i32"}); };
  const int kind = random.between(0, 9);
  if (kind < 2) {
    return pick(random, {"f32", "f64", "c32", "c64"});
  }
  const std::string a = kind == 2 ? integer() : real();
  const std::string b = kind == 2 ? integer() : real();
  return a + "," + b + "," +
         (kind == 2 ? "i32"
                    : pick(random, {"f32", "f32", "f16", "bf16", "e4m3fn", "e5m2", "e4m3fnuz"}));
}

void scramble_strides(Problem& problem, Role role, Random& random) {
  Operand& operand = problem.operand(role);
  const bool packed = info(operand.type.element).bits < 8;
  operand.packing = packed ? pick(random, {Packing::k, Packing::mn}) : Packing::k;
  const CellGrid grid = cell_grid(problem, role);
  const bool rows_inner = random.sign() > 0;
  const int64_t inner = pick(random, {1, 1, 1, 2});
  const int64_t outer =
      inner * std::max<int64_t>(rows_inner ? grid.rows : grid.cols, 1) + pick(random, {0, 0, 3});
  operand.row_stride = rows_inner ? inner : outer;
  operand.col_stride = rows_inner ? outer : inner;
  operand.batch_stride =
      outer * std::max<int64_t>(rows_inner ? grid.cols : grid.rows, 1) + pick(random, {0, 5});
  operand.offset = pick(random, {0, 0, 1});
  if (role == Role::c) {
    return;
  }
  operand.conjugate = info(operand.type.element).is_complex() && random.sign() > 0;
  operand.batch_stride *= pick(random, {0, 1, 1});
  if (random.below(40) == 0) {
    (random.sign() > 0 ? operand.row_stride : operand.col_stride) = random.below(2);
  }
}

/// Draws all but the sizes and types.
void scramble(Problem& problem, Random& random) {
  const FormatInfo& output = info(problem.c.type.element);
  const auto scalar = [&](double usual) -> std::complex<double> {
    if (output.is_integer()) {
      return pick(random, {usual, 0.0, 1.0, -3.0, 100000.0});
    }
    return {pick(random,
                 {usual, usual, usual, 0.0, 1.0, -1.0, 0.5, 0.7, -1.3, 1e-3, 300.0, 1e-20, 1e20}),
            output.is_complex() ? pick(random, {0.0, 0.0, 1.0, -0.4}) : 0};
  };
  problem.alpha = scalar(1);
  problem.beta = scalar(0);
  for (const Role role : {Role::a, Role::b, Role::c}) {
    scramble_strides(problem, role, random);
  }
}

SpatialAxis random_axis(Random& random) {
  SpatialAxis axis{.filter = pick(random, {1, 1, 2, 3, 3, 3, 4, 5, 7}),
                   .pad = pick(random, {0, 0, 0, 1, 1, 2, 3}),
                   .stride = pick(random, {1, 1, 1, 2, 2, 3, 4}),
                   .dilation = pick(random, {1, 1, 1, 2, 3})};
  axis.input = std::max<int64_t>(axis.reach() - 2 * axis.pad, 1) +
               random.below(pick(random, {2, 8, 20, 70}));
  return axis;
}

Convolution random_geometry(Random& random) {
  const auto channels = [&] { return 1 + random.below(pick(random, {1, 4, 12, 40, 200})); };
  Convolution convolution{.direction = static_cast<Direction>(random.below(3)),
                          .rank = pick(random, {2, 2, 2, 3}),
                          .images = pick(random, {1, 1, 2, 3, 4, 5, 9}),
                          .groups = pick(random, {1, 1, 1, 2, 3, 19})};
  convolution.in_channels = convolution.groups * channels();
  convolution.out_channels = convolution.groups * channels();
  for (int axis = 3 - convolution.rank; axis < 3; ++axis) {
    convolution.axes[axis] = random_axis(random);
  }
  convolution.channels_last.fill(random.sign() > 0);
  if (random.below(4) == 0) {
    convolution.channels_last[random.below(3)] ^= true;
  }
  return convolution;
}

}  // namespace

Problem random_convolution(Random& random, std::span<const std::string> types,
                           double most_products) {
  for (;;) {
    const std::string drawn =
        types.empty() ? pick<std::string>(random, {"f32", "f16,f16,f16", "bf16,bf16,bf16", "i8",
                                                   random_types(random), random_types(random)})
                      : types[random.below(std::ssize(types))];
    const Problem problem =
        convolution_problem(random_geometry(random), problem_of("m=1,n=1,k=1,types=" + drawn));
    const auto products = static_cast<double>(problem.batch * problem.m * problem.n * problem.k);
    if (products <= most_products && !find_unsupported_types(problem)) {
      return problem;
    }
  }
}

Problem random_problem(Random& random) {
  Problem problem = problem_of("m=1,n=1,k=1,types=" + random_types(random));
  problem.batch = pick(random, {1, 1, 1, 2, 5});
  problem.m = pick(random, {0, 1, 1, 2, 3, 7, 8, 17});
  problem.n = pick(random, {0, 1, 1, 2, 4, 5, 9, 18});
  problem.k = pick(random, {0, 1, 2, 3, 8, 16, 31, 32, 33, 64, 96, 130, 200, 515});
  if (random.below(50) == 0) {
    problem.batch = 0;
  } else if (random.below(50) == 0) {
    // Enough for several fills to share a launch.
    problem.batch = 1;
    problem.m = pick(random, {12, 70});
    problem.n = problem.m == 12 ? 390 : 75;
    problem.k = pick(random, {64, 67});
  }
  scramble(problem, random);
  return problem;
}

Problem random_blas_problem(Random& random, std::span<const std::string> types) {
  Problem problem = problem_of("m=1,n=1,k=1,types=" + types[random.below(std::ssize(types))]);
  const auto size = [&](int most_bits) {
    return random.below((int64_t{1} << random.between(1, most_bits)) + 2);
  };
  // A library's own fallback can take seconds for more.
  constexpr double most_flops = 0x1p22;
  do {
    problem.batch = pick(random, {1, 1, 1, 3});
    problem.m = size(8);
    problem.n = size(8);
    problem.k = size(11);
  } while (flops(problem) > most_flops);
  scramble(problem, random);
  return problem;
}

}  // namespace gemmbench::selftest
