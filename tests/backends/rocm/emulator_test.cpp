#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "backends/rocm/emulator/instruction.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/format.h"
#include "tests/testing/environment.h"

namespace gemmbench::rocm::emulator {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Wave> make_wave(const Target& target) {
  auto wave = std::make_unique<Wave>();
  wave->size = target.wave_size;
  wave->set_scalar(wave->mask_register(exec), ~uint64_t{0});
  return wave;
}

void run(Wave& wave, const std::string& line, const Target& target) {
  for (const Instruction& instruction : decode_line(line, target)) {
    instruction.run(wave, instruction);
  }
}

/// One table of AMD's Matrix Instruction Calculator: a row for each lane, a column for each field
/// of its registers, from the lowest bits up.
class Layout {
 public:
  Layout(const fs::path& file, Format format)
      : format_(format), rows_(testing::read_plain_csv(file)) {}

  int registers() const { return static_cast<int>(rows_[0].size() - 1) * info(format_).bits / 32; }

  template <class Value>
  void write(Wave& wave, int first_register, const Value& value_at) const {
    for (size_t lane = 0; lane + 1 < rows_.size(); ++lane) {
      for (size_t field = 0; field + 1 < rows_[0].size(); ++field) {
        const std::string& cell = rows_[lane + 1][field + 1];  // such as "A[3][12]"
        const int row = std::stoi(cell.substr(2));
        const int column = std::stoi(cell.substr(cell.rfind('[') + 1));
        const uint64_t code = encode(format_, value_at(row, column));
        const int bits = info(format_).bits;
        for (int bit = 0; bit < bits; ++bit) {
          const size_t at = field * bits + bit;
          wave.v[first_register + at / 32][lane] |= (code >> bit & 1) << at % 32;
        }
      }
    }
  }

 private:
  Format format_;
  std::vector<std::vector<std::string>> rows_;
};

/// Of A, B and the sums.
std::array<Format, 3> formats_of(const std::string& name) {
  using enum Format;
  const std::vector<std::pair<std::string, std::array<Format, 3>>> endings = {
      {"fp8_fp8", {e4m3fnuz, e4m3fnuz, f32}},
      {"fp8_bf8", {e4m3fnuz, e5m2fnuz, f32}},
      {"bf8_fp8", {e5m2fnuz, e4m3fnuz, f32}},
      {"bf8_bf8", {e5m2fnuz, e5m2fnuz, f32}},
      {"bf16", {bf16, bf16, f32}},
      {"1k", {bf16, bf16, f32}},
      {"f16", {f16, f16, f32}},
      {"f32", {f32, f32, f32}},
      {"f64", {f64, f64, f64}},
      {"8", {i8, i8, i32}}};
  return std::ranges::find_if(endings, [&](const auto& row) { return name.ends_with(row.first); })
      ->second;
}

void expect_product_in_place(const fs::path& folder, const std::string& name,
                             const Target& target) {
  const auto formats = formats_of(name);
  const Layout a(folder / (name + ".A.csv"), formats[0]);
  const Layout b(folder / (name + ".B.csv"), formats[1]);
  const Layout d(folder / (name + ".D.csv"), formats[2]);
  std::minstd_rand random(1);
  std::array<std::array<std::array<int, 32>, 32>, 3> values{};
  for (auto& matrix : values) {
    for (auto& row : matrix) {
      std::ranges::generate(row, [&] { return static_cast<int>(random() % 15) - 7; });
    }
  }
  const auto wave = make_wave(target);
  a.write(*wave, 0, [&](int i, int k) { return values[0][i][k]; });
  b.write(*wave, 16, [&](int k, int j) { return values[1][k][j]; });
  d.write(*wave, 32, [&](int i, int j) { return values[2][i][j]; });
  d.write(*wave, 96, [&](int i, int j) {
    int sum = values[2][i][j];
    for (int k = 0; k < std::stoi(name.substr(name.rfind('x') + 1)); ++k) {
      sum += values[0][i][k] * values[1][k][j];
    }
    return sum;
  });
  run(*wave,
      fmt::format("{} v[64:{}], v[0:{}], v[16:{}], v[32:{}]{}", name, 63 + d.registers(),
                  a.registers() - 1, 15 + b.registers(), 31 + d.registers(),
                  name.ends_with("iu8") ? " neg_lo:[1,1,0]" : ""),
      target);
  for (int i = 0; i < d.registers(); ++i) {
    EXPECT_TRUE(wave->v[64 + i] == wave->v[96 + i])
        << target.name << " " << name << ", register " << i;
  }
}

TEST(Emulator, MatrixInstructionsHaveTheLayoutsOfAmdsCalculator) {
  SKIP_WITHOUT_SHARED_DATA();
  int tested = 0;
  for (const auto& [family, target] : {std::pair{"cdna1", "gfx908"},
                                       {"cdna2", "gfx90a"},
                                       {"cdna3", "gfx942"},
                                       {"rdna3", "gfx1100"}}) {
    const fs::path folder = testing::shared_path("data/mfma-layouts") / family;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& file = entry.path();
      const std::string name = file.stem().stem();
      if (file.stem().extension() == ".A" && !name.ends_with("xf32") && !name.ends_with("iu4")) {
        expect_product_in_place(folder, name, *find_target(target));
        ++tested;
      }
    }
  }
  EXPECT_EQ(tested, 37);
}

TEST(Emulator, EveryF16IsWidenedToItsValue) {
  const Target& target = *find_target("gfx942");
  const auto wave = make_wave(target);
  for (uint32_t first = 0; first < 1 << 16; first += 64) {
    std::iota(wave->v[1].begin(), wave->v[1].end(), first);
    run(*wave, "v_cvt_f32_f16_e32 v0, v1", target);
    for (uint32_t lane = 0; lane < 64; ++lane) {
      const double value = std::bit_cast<float>(wave->v[0][lane]);
      ASSERT_THAT(value, ::testing::NanSensitiveDoubleEq(decode(Format::f16, first + lane)));
    }
  }
}

TEST(Emulator, WhatItDoesNotModelIsUnsupported) {
  for (const char* line : {
           "v_sin_f32_e32 v0, v1",
           "v_add_f32_e64 v0, v1, v2 clamp",
           "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf",
           "v_mfma_f32_16x16x8_xf32 v[0:3], v[4:5], v[6:7], 0",
           "v_mfma_f32_16x16x4_4b_f16 v[0:15], v[16:17], v[18:19], 0",
           "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0 blgp:1",
           "global_atomic_add v0, v[2:3], v1, off sc0",
           "s_mov_b64 s[0:1], src_shared_base",
           ".long 0xffffffff",
       }) {
    EXPECT_THAT([&] { decode_line(line, *find_target("gfx942")); },
                ::testing::ThrowsMessage<Unsupported>(::testing::HasSubstr(line)));
  }
}

}  // namespace
}  // namespace gemmbench::rocm::emulator
