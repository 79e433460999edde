#include "backends/aie/host_program.h"

#include <gmock/gmock.h>

#include <random>

#include "backends/aie/emulator/array_model.h"
#include "backends/aie/planner.h"
#include "tests/backends/aie/cases.h"

namespace gemmbench::aie {
namespace {

/// Chunks so small that a problem of 45x37x43 has seams, and a partial chunk, along every axis.
constexpr Tiling tiny_chunks{.columns = 1, .tile = {16, 16, 8}, .chunk = {20, 16, 16}};

/// Random operands, and a plain sum in f64 to hold the program against.
class Product {
 public:
  explicit Product(const Problem& problem) : problem_(problem) {
    std::mt19937 random(7);
    for (const Role role : {Role::a, Role::b, Role::c}) {
      allocate(static_cast<Slot>(role), data_bytes(problem, role));
    }
    allocate(Slot::a_scales, scale_bytes(problem, Role::a));
    allocate(Slot::b_scales, scale_bytes(problem, Role::b));
    for (const Role role : {Role::a, Role::b, Role::c}) {
      fill(view(role), random);
    }
  }

  MatrixView view(Role role) const { return {problem_, role, addresses_}; }

  void run(const Tiling& tiling) {
    const Array& array = find_array("npu1");
    const auto load = [&](const LaunchKind& kind) {
      return make_array_model(array, make_design(array, kind), 1);
    };
    HostProgram(problem_, Schedule(problem_, tiling), load, 1).run(addresses_);
  }

  void run() { run(plan_schedule(find_array("npu1"), problem_).tiling); }

  /// Runs, and counts elements that miss the sum by more than f32 arithmetic would.
  int wrong_elements(const Tiling& tiling) {
    const MatrixView c = view(Role::c);
    std::vector<Expected> expected;
    for_each_element(c, [&](int64_t batch, int64_t row, int64_t column) {
      expected.push_back(expectation(batch, row, column));
    });
    run(tiling);
    int wrong = 0;
    auto next = expected.begin();
    for_each_element(c, [&](int64_t batch, int64_t row, int64_t column) {
      wrong += std::abs(c.element(batch, row, column) - next->value) <= next->tolerance ? 0 : 1;
      ++next;
    });
    return wrong;
  }

 private:
  struct Expected {
    std::complex<double> value;
    double tolerance;
  };

  template <typename Visit>
  static void for_each_element(const MatrixView& view, const Visit& visit) {
    for (int64_t index = 0; index < view.batches * view.lines * view.length; ++index) {
      visit(index / view.length / view.lines, index / view.length % view.lines,
            index % view.length);
    }
  }

  void allocate(Slot slot, int64_t bytes) {
    addresses_[slot] = memory_.emplace_back(bytes + 1, std::byte{0xFF}).data();
  }

  static void fill(const MatrixView& view, std::mt19937& random) {
    const FormatInfo& format = info(view.type.element);
    std::normal_distribution<double> normal;
    for_each_element(view, [&](int64_t batch, int64_t line, int64_t at) {
      if (format.is_integer()) {
        view.set_code(batch, line, at, random() % (uint64_t{1} << format.bits));
      } else {
        view.set_element(batch, line, at, {normal(random), normal(random)});
      }
      if (view.type.is_scaled()) {
        view.set_scale(batch, line, at, std::exp2(normal(random)));
      }
    });
  }

  Expected expectation(int64_t batch, int64_t row, int64_t column) const {
    const MatrixView a = view(Role::a);
    const MatrixView b = view(Role::b);
    const std::complex<double> before = view(Role::c).element(batch, row, column);
    const Format output = problem_.c.type.element;
    if (output == Format::i32) {
      const auto word = [](std::complex<double> value) {
        return static_cast<uint32_t>(static_cast<int64_t>(value.real()));
      };
      uint32_t sum = 0;
      for (int64_t at = 0; at < problem_.k; ++at) {
        sum += word(a.value(batch, row, at)) * word(b.value(batch, column, at));
      }
      const uint32_t total = word(problem_.alpha) * sum + word(problem_.beta) * word(before);
      return {static_cast<double>(static_cast<int32_t>(total)), 0};
    }
    std::complex<double> sum = 0;
    double magnitude = 0;
    for (int64_t at = 0; at < problem_.k; ++at) {
      const auto product = problem_.alpha * a.value(batch, row, at) * b.value(batch, column, at);
      sum += product;
      magnitude += std::abs(product);
    }
    sum += problem_.beta * before;
    return {sum, 0x1p-22 * magnitude + ulp(part_format(output), std::abs(sum))};
  }

  Problem problem_;
  std::vector<std::vector<std::byte>> memory_;
  Addresses addresses_;
};

void scale_line(const MatrixView& view, int64_t line, double factor) {
  for (int64_t at = 0; at < view.length; ++at) {
    view.set_element(0, line, at, view.element(0, line, at) * factor);
  }
}

TEST(HostProgram, KeepsThePrecisionOfEveryTypeAcrossSeams) {
  for (const char* types :
       {"f32", "f16", "bf16,bf16,bf16", "bf16,f32,f16", "f32,e5m2", "e4m3fn:row,e4m3fnuz:tensor",
        "i8", "u8", "u8,i8", "i16", "i8,i32", "i32,u8", "i32", "c32"}) {
    Product product(problem_of("21x19x19", types, "alpha=-3,beta=2"));
    EXPECT_EQ(product.wrong_elements(tiny_chunks), 0) << types;
  }
}

TEST(HostProgram, DecodesBlockScalesWhenChunksCutTheBlocks) {
  Tiling tiling = tiny_chunks;
  tiling.chunk.k = 24;
  for (const char* types : {"bf16,mxfp4", "mxfp8,mxfp8_e5m2", "mxfp6_e2m3,mxfp6_e3m2", "nvfp4"}) {
    for (const char* more : {"layout=nt", "layout=tn,b_packing=mn"}) {
      Product product(problem_of("4x20x64", types, more));
      EXPECT_EQ(product.wrong_elements(tiling), 0) << types << ' ' << more;
    }
  }
}

TEST(HostProgram, FollowsStridesBatchesAndConjugation) {
  for (const char* types : {"bf16", "f32", "i16"}) {
    for (const char* more : {"layout=tn,c_layout=t", "lda=31,ldb=40,ldc=23,b_batch_stride=0",
                             "a_row_stride=40,a_col_stride=2,a_batch_stride=1"}) {
      Product product(problem_of("2x5x18x17", types, more));
      EXPECT_EQ(product.wrong_elements(tiny_chunks), 0) << types << ' ' << more;
    }
  }
  Product product(problem_of("11x18x9", "c32", "layout=hj"));
  EXPECT_EQ(product.wrong_elements(tiny_chunks), 0);
}

TEST(HostProgram, OnlyScalesCWhenKIsZero) {
  Product product(problem_of("3x5x0", "f32", "beta=2"));
  EXPECT_EQ(product.wrong_elements(tiny_chunks), 0);
}

TEST(HostProgram, KeepsF32PrecisionAtBothEndsOfItsRange) {
  Product product(problem_of("3x4x16", "f32"));
  scale_line(product.view(Role::a), 0, 0x1p-135);
  scale_line(product.view(Role::a), 1, 0x1p-118);
  scale_line(product.view(Role::b), 0, 0x1p100);
  EXPECT_EQ(product.wrong_elements(tiny_chunks), 0);

  // The nearest bf16 to this is infinity.
  Product largest(problem_of("1x1x1", "f32"));
  largest.view(Role::a).set_element(0, 0, 0, std::numeric_limits<float>::max());
  largest.view(Role::b).set_element(0, 0, 0, 0.5);
  largest.run();
  EXPECT_EQ(largest.view(Role::c).element(0, 0, 0).real(), std::numeric_limits<float>::max() / 2);
}

TEST(HostProgram, KeepsEveryBitOfF64FarBelowTheLargestOfItsLine) {
  Product product(problem_of("1x1x3", "f64"));
  const double a[] = {0x1p900, 0x1.0000000000001p-900, 0};
  const double b[] = {0, 0x1p-100, 0x1p1000};
  for (const int64_t at : {0, 1, 2}) {
    product.view(Role::a).set_element(0, 0, at, a[at]);
    product.view(Role::b).set_element(0, 0, at, b[at]);
  }
  product.run();
  EXPECT_EQ(product.view(Role::c).element(0, 0, 0).real(), 0x1.0000000000001p-1000);
}

TEST(HostProgram, DoesNotOverflowWhenASmallLineMeetsHugeBf16) {
  Product product(problem_of("1x1x2", "bf16,f16"));
  for (const int64_t at : {0, 1}) {
    product.view(Role::a).set_element(0, 0, at, 0x1p127);
    product.view(Role::b).set_element(0, 0, at, 0x1p-10);
  }
  product.run();
  EXPECT_EQ(product.view(Role::c).element(0, 0, 0).real(), 0x1p118);
}

TEST(HostProgram, KeepsInfinitiesAndNansThroughTheSplit) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Product product(problem_of("3x8x16", "f32"));
  product.view(Role::a).set_element(0, 0, 3, infinity);
  product.view(Role::a).set_code(0, 1, 5, 0x7F800001);
  product.run();
  const MatrixView c = product.view(Role::c);
  for (int64_t column = 0; column < 8; ++column) {
    EXPECT_EQ(c.element(0, 0, column).real(),
              infinity * product.view(Role::b).element(0, column, 3).real());
    EXPECT_TRUE(std::isnan(c.element(0, 1, column).real()));
    EXPECT_TRUE(std::isfinite(c.element(0, 2, column).real()));
  }
}

TEST(HostProgram, FlushesSubnormalBf16AsItsContractSays) {
  const Problem problem = problem_of("1x1x1", "bf16");
  Product product(problem);
  product.view(Role::a).set_element(0, 0, 0, 0x1p-130);
  product.view(Role::b).set_element(0, 0, 0, 0x1p100);
  product.run();
  EXPECT_EQ(product.view(Role::c).element(0, 0, 0).real(), 0);
  EXPECT_TRUE(contract_of(problem).flushes_subnormals);
  EXPECT_EQ(contract_of(problem_of("1x1x1", "f16")), Contract{});
}

}  // namespace
}  // namespace gemmbench::aie
