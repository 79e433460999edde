#include "backends/aie/emulator/array_model.h"

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "backends/aie/emulator/walk.h"

namespace gemmbench::aie {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Array& npu1() {
  return find_array("npu1");
}

/// The configuration in which mlir-aie's example is known to run on Phoenix.
constexpr LaunchKind known_good{.input = Format::i16,
                                .columns = 4,
                                .tile = {64, 32, 64},
                                .size = {512, 512, 512},
                                .b_transposed = false};

/// Two waves of two row blocks, each of two steps.
constexpr LaunchKind small{
    .input = Format::i8, .columns = 4, .tile = {16, 16, 16}, .size = {256, 128, 32}};

std::string fault_of(const LaunchKind& kind) {
  return walk(npu1(), kind).value_or("none");
}

std::string fault_after(const std::function<void(Design&)>& damage) {
  Design design = make_design(npu1(), small);
  damage(design);
  return walk(npu1(), design).value_or("none");
}

Transfer& first(Design& design, Role operand, size_t wave = 0) {
  return *std::ranges::find(design.waves[wave], operand, &Transfer::operand);
}

/// Runs an i8 design on random data, and counts the elements of C that are wrong.
int wrong_elements(const Array& array, const Design& design) {
  const LaunchKind& kind = design.kind;
  const auto model = make_array_model(array, design, 2);
  std::mt19937 random(1);
  for (const Role role : {Role::a, Role::b, Role::c}) {
    std::ranges::generate(model->buffer(role), [&] { return static_cast<std::byte>(random()); });
  }
  model->run();
  const auto* a = reinterpret_cast<const int8_t*>(model->buffer(Role::a).data());
  const auto* b = reinterpret_cast<const int8_t*>(model->buffer(Role::b).data());
  const auto* c = reinterpret_cast<const int32_t*>(model->buffer(Role::c).data());
  const auto [m, n, k] = kind.size;
  int wrong = 0;
  for (int64_t index = 0; index < m * n; ++index) {
    const int64_t column = index % n;
    int32_t sum = 0;
    for (int64_t at = 0; at < k; ++at) {
      sum += a[index / n * k + at] * b[kind.b_transposed ? column * k + at : at * n + column];
    }
    wrong += sum != c[index] ? 1 : 0;
  }
  return wrong;
}

// The figures are those in the instruction stream that aiecc compiles for this configuration.
TEST(Design, HasTheDescriptorsThatTheCompilerEmits) {
  const Design design = make_design(npu1(), known_good);
  ASSERT_EQ(design.waves.size(), 1);
  ASSERT_EQ(design.waves[0].size(), 20);
  // The offset in bytes, then outer sizes and their strides in words, then the words of a burst.
  const auto fields = [&](size_t index) {
    const Transfer& transfer = design.waves[0][index];
    const int64_t bytes = known_good.element_bytes(transfer.operand);
    std::vector<int64_t> values{transfer.pattern.offset * bytes};
    for (const Dimension& outer : std::span(transfer.pattern.dimensions).first(3)) {
      values.insert(values.end(), {outer.size, outer.stride * bytes / word_bytes});
    }
    values.push_back(transfer.pattern.dimensions[3].size * bytes / word_bytes);
    return values;
  };
  EXPECT_THAT(fields(3), ElementsAre(384, 2, 131072, 4, 128, 256, 512, 32));
  EXPECT_THAT(fields(15), ElementsAre(458752, 4, 0, 8, 32, 64, 256, 32));
  EXPECT_THAT(fields(19), ElementsAre(192, 4, 64, 8, 16384, 64, 256, 16));
}

TEST(Walk, AcceptsADesignThatRunsOnHardware) {
  EXPECT_EQ(fault_of(known_good), "none");
  EXPECT_EQ(l1_bytes(known_good), 2 * (8192 + 4096 + 8192) + 0xD00);
  EXPECT_EQ(l2_bytes(known_good), 2 * (8192 + 4096 + 4 * 8192));
  EXPECT_EQ(fault_of(small), "none");
}

TEST(Walk, RejectsEachKindOfIllegalLaunch) {
  const std::pair<LaunchKind, const char*> cases[] = {
      {{Format::f32, 4, {16, 16, 16}, {64, 64, 16}}, "do not multiply f32"},
      {{Format::bf16, 8, {16, 16, 16}, {64, 128, 16}}, "8 columns"},
      {{Format::bf16, 3, {16, 16, 16}, {64, 48, 16}}, "3 columns"},
      {{Format::bf16, 4, {8, 16, 16}, {64, 64, 16}}, "tile 8x16x16 is no multiple"},
      {{Format::bf16, 4, {16, 16, 16}, {1, 64, 16}}, "launch 1x64x16 is no multiple"},
      // 64 KiB of tiles would fit, but for the stack.
      {{Format::bf16, 4, {64, 64, 64}, {256, 256, 64}}, "68864 bytes of L1"},
      {{Format::bf16, 4, {128, 128, 64}, {512, 512, 64}}, "of L2"},
      {{Format::i8, 1, {16, 16, 64}, {64, 16, 131072}}, "overflow i32"},
      {{Format::bf16, 1, {32, 32, 64}, {1 << 20, 2048, 2048}}, "watchdog"},
      {{Format::bf16, 4, {16, 64, 64}, {64, 256000, 3072}}, "1000 repeats are over 256"},
      {{Format::bf16, 4, {16, 64, 64}, {64, 65 * 256, 64}}, "65 iterations are over 64"},
      {{Format::bf16, 4, {16, 64, 64}, {64, 512, 24576}}, "3145728 words is over 1048576"},
      {{Format::bf16, 4, {64, 32, 64}, {512, 8192, 64}}, "for C in column 0: a stride"},
      {{Format::i8, 4, {256, 16, 8}, {1024, 64, 8}}, "inner size of 1024"},
  };
  for (const auto& [kind, fault] : cases) {
    EXPECT_THAT(fault_of(kind), HasSubstr(fault));
  }
  EXPECT_EQ(fault_of({Format::bf16, 4, {16, 64, 64}, {64, 64 * 256, 8192}}), "none");
}

TEST(Walk, RejectsDescriptorsThatTheShimCannotHold) {
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::a).pattern.offset = 2; }),
              HasSubstr("whole 4-byte words"));
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::b).pattern.dimensions[3].stride = 4; }),
              HasSubstr("whole 4-byte words"));
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::b).pattern.dimensions[2].stride = 0; }),
              HasSubstr("only the outermost"));
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::b).descriptor = 16; }),
              HasSubstr("16 descriptors"));
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::c, 1).descriptor = 0; }),
              HasSubstr("rewritten while in use"));
  EXPECT_THAT(fault_after([](Design& d) {
                Transfer extra = first(d, Role::a);
                extra.descriptor = 7;
                d.waves[0].push_back(extra);
              }),
              HasSubstr("queues more than 4"));
}

TEST(Walk, RejectsTransfersThatGoAstray) {
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::b).pattern.offset = 2048; }),
              HasSubstr("outside B"));
  EXPECT_THAT(fault_after([](Design& d) { d.waves[1].pop_back(); }), HasSubstr("stall"));
  EXPECT_THAT(fault_after([](Design& d) { first(d, Role::c).pattern.offset = 4; }),
              HasSubstr("C[0][16] is written twice"));
  EXPECT_THAT(fault_after([](Design& d) { d.waves.pop_back(); }),
              HasSubstr("C[128][0] is never written"));
  EXPECT_THAT(fault_after([](Design& d) { d.relayouts[0] = d.relayouts[1]; }),
              HasSubstr("layout of A"));
}

TEST(ArrayModel, RefusesToLoadAnIllegalDesign) {
  Design design = make_design(npu1(), small);
  design.waves.pop_back();
  EXPECT_THROW(make_array_model(npu1(), design, 1), std::runtime_error);
}

TEST(ArrayModel, MultipliesOnAnyColumnsWithEitherLayoutOfB) {
  const Array& array = find_array("npu2");
  for (const int64_t columns : {1, 2, 4, 8}) {
    for (const bool transposed : {false, true}) {
      const LaunchKind kind{Format::i8, columns, {16, 16, 8}, {192, 32 * columns, 24}, transposed};
      EXPECT_EQ(wrong_elements(array, make_design(array, kind)), 0) << columns << transposed;
    }
  }
}

TEST(ArrayModel, ComputesWhatTheDescriptorsSay) {
  Design design = make_design(npu1(), small);
  // Legal, but column 0 now gets the tiles of column 1 for one row block: two steps of 64x16.
  first(design, Role::b).pattern.offset += 16 * 32;
  EXPECT_EQ(wrong_elements(npu1(), design), 2 * 64 * 16);
}

}  // namespace
}  // namespace gemmbench::aie
