#include "harness/sweep/tilings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/sweep/config_file.h"

namespace gemmbench {
namespace {

constexpr int64_t narrow_side = 16;
constexpr int64_t wide_side = 32;
constexpr int64_t lanes = 64;
constexpr int64_t usual_waves = 4;

struct Precision {
  std::string_view type;
  int64_t wide_depth;  ///< the K of gfx908's 32x32 instruction, half that of its 16x16
};

const std::map<std::string, Precision> precisions = {{"fp32", {"f32", 2}},
                                                     {"fp16", {"f16", 8}},
                                                     {"bf16", {"bf16", 4}},
                                                     {"int8", {"i8", 8}},
                                                     {"int4", {"i4", 8}}};

std::vector<std::string> choices(const ConfigValue& value, const std::vector<std::string>& known) {
  std::vector<std::string> words = value.words();
  for (const std::string& word : words) {
    if (std::ranges::count(known, word) == 0) {
      throw InputError(fmt::format("{}: {}", value.where, unknown_name(value.key, word, known)));
    }
  }
  return words;
}

int64_t side_for(int64_t m, int64_t n) {
  return m % wide_side == 0 && n % wide_side == 0 ? wide_side : narrow_side;
}

/// Deals the block to `waves` waves, as squarely as matrix instructions allow, if they do.
bool deal_block(Tiling& tiling, int64_t waves) {
  bool dealt = false;
  for (int64_t down = 1; down <= std::min(waves, tiling.block[0] / narrow_side); ++down) {
    const int64_t across = waves / down;
    if (waves % down != 0 || tiling.block[0] % (down * narrow_side) != 0 ||
        tiling.block[1] % (across * narrow_side) != 0) {
      continue;
    }
    const std::array wave = {tiling.block[0] / down, tiling.block[1] / across};
    if (!dealt || wave[0] + wave[1] < tiling.wave[0] + tiling.wave[1]) {
      tiling.wave = wave;
      tiling.side = side_for(wave[0], wave[1]);
      dealt = true;
    }
  }
  return dealt;
}

/// With `threads` of 0, it takes as many waves as it can, up to the usual number.
void choose_waves(Tiling& tiling, int64_t threads) {
  if (threads > 0 && threads % lanes == 0 && deal_block(tiling, threads / lanes)) {
    return;
  }
  for (int64_t waves = usual_waves; threads == 0 && waves > 0; --waves) {
    if (deal_block(tiling, waves)) {
      return;
    }
  }
  tiling.flaw = tiling.block[0] % narrow_side != 0 || tiling.block[1] % narrow_side != 0
                    ? "the block is not made of 16x16 matrix instructions, the smallest used here"
                    : "block_size does not give each wave whole 16x16 matrix instructions";
}

class SectionReader {
 public:
  SectionReader(TilingSection& section, TilingFile& file)
      : section_(section), file_(file), is_v4r1_(section.name() == "v4r1_dynamic_kernel") {}

  void read(bool is_sequence) {
    read_problems();
    if (is_sequence) {
      read_sequence();
    } else {
      read_flat();
    }
    std::ranges::move(tilings_, std::back_inserter(file_.tilings));
  }

 private:
  void require_room_for(size_t count) const {
    if (file_.tilings.size() + count > max_tilings) {
      throw InputError(
          fmt::format("{}: a file gives at most {} configurations", section_.where(), max_tilings));
    }
  }

  /// Replaces each tiling by one for each of the values.
  template <class Value, class Set>
  void vary(const std::vector<Value>& values, const Set& set) {
    require_room_for(tilings_.size() * values.size());
    for (const Tiling& before : std::exchange(tilings_, {})) {
      for (const Value& value : values) {
        set(tilings_.emplace_back(before), value);
      }
    }
  }

  int64_t size(const std::string& key) { return section_.take(key).integer(1); }

  void read_problems() {
    tilings_ = {{.line = section_.line()}};
    const auto take = [&](const char* key, const char* in_v4r1) {
      return is_v4r1_ ? section_.take_or(key, in_v4r1) : section_.take(key);
    };
    vary(choices(take("direction", "fwd"), {"fwd", "bwd", "wrw"}),
         [](Tiling& tiling, const std::string& word) { tiling.direction = parse_direction(word); });
    vary(choices(take("precision", "fp32"), {"fp32", "fp16", "bf16", "int8", "int4"}),
         [](Tiling& tiling, const std::string& word) { tiling.precision = word; });
    vary(choices(section_.take_or(section_.has("layout") ? "layout" : "tensor_layout", "nchw"),
                 {"nchw", "nhwc", "nchwc_cyxkc", "nchwc_kcyxc"}),
         [](Tiling& tiling, const std::string& word) { tiling.layout = word; });
  }

  void read_waves(Tiling& tiling) {
    for (const size_t i : {0, 1}) {
      const auto factor = [&](const char* name) {
        return size(fmt::format("{}_{}", name, "mn"[i]));
      };
      tiling.wave[i] =
          section_.has("lanegroup_tile_m")
              ? factor("lanegroup_tile") * factor("lanegroup_wave") * factor("lanegroup_repeat")
              : factor("wave_tile") * factor("wave_step") * factor("wave_repeat");
      if (tiling.block[i] % tiling.wave[i] != 0) {
        throw InputError(
            fmt::format("{}: gemm_{}_per_block is {}, which is no multiple of a wave's {}",
                        section_.where(), "mn"[i], tiling.block[i], tiling.wave[i]));
      }
    }
    tiling.side = section_.has("wave_tile_m") ? side_for(size("wave_tile_m"), size("wave_tile_n"))
                                              : side_for(tiling.wave[0], tiling.wave[1]);
  }

  void read_flat() {
    for (Tiling& tiling : tilings_) {
      if (is_v4r1_) {
        tiling.block = {
            size("k_per_block"),
            size("b_per_block") * size("gemm_n_repeat") * size("gemm_n_per_thread_subc"),
            size("e_per_block")};
      } else {
        tiling.block = {size("gemm_m_per_block"), size("gemm_n_per_block"),
                        size("gemm_k_per_block")};
      }
      // Kernels without matrix instructions tile by threads, which says nothing of waves.
      if (is_v4r1_ || section_.has("gemm_m_per_thread")) {
        choose_waves(tiling, 0);
      } else {
        read_waves(tiling);
      }
      tiling.pointwise_only = section_.take_or("nxe", "1").integer(0) == 0;
      tiling.splits_k = section_.take_or("gemm_k_global_split", "0").integer(0) != 0;
    }
  }

  int64_t read_least_instructions() {
    int64_t least = 0;
    for (const ConfigValue& option : section_.take_or("options", "{}").members()) {
      if (option.key == "lmk") {
        least = option.integer(0);
      } else {
        file_.idle_keys.insert("options." + option.key);
      }
    }
    return least;
  }

  void read_sequence() {
    const std::array keys =
        is_v4r1_ ? std::array{"macro_tile_m", "macro_tile_n", "unroll_k"}
                 : std::array{"gemm_m_per_block", "gemm_n_per_block", "gemm_k_per_block"};
    for (size_t i = 0; i < keys.size(); ++i) {
      vary(section_.take(keys[i]).integers(1),
           [i](Tiling& tiling, int64_t value) { tiling.block[i] = value; });
    }
    vary(section_.take_or("block_size", "0").integers(0), choose_waves);
    const int64_t least = read_least_instructions();
    for (Tiling& tiling : tilings_) {
      const int64_t depth =
          precisions.at(tiling.precision).wide_depth * (tiling.side == narrow_side ? 2 : 1);
      if (tiling.flaw.empty() && tiling.block[2] / depth < least) {
        tiling.flaw = fmt::format("a step of K is less than lmk = {} instructions deep", least);
      }
    }
    // As in iGEMMgen, backward weights is tried with and without the split.
    for (Tiling tiling : std::exchange(tilings_, {})) {
      tilings_.push_back(tiling);
      if (tiling.direction == Direction::backward_weights) {
        tiling.splits_k = true;
        tilings_.push_back(tiling);
      }
    }
    require_room_for(tilings_.size());
  }

  TilingSection& section_;
  TilingFile& file_;
  bool is_v4r1_;
  std::vector<Tiling> tilings_;
};

bool is_sequence_file(std::vector<TilingSection>& sections) {
  const auto codegen = std::ranges::find(sections, "codegen", &TilingSection::name);
  return codegen != sections.end() &&
         choices(codegen->take_or("mode", "flat"), {"flat", "flatten", "seq", "sequencer"})[0]
             .starts_with("seq");
}

}  // namespace

std::string Tiling::configuration() const {
  return fmt::format("BM={},BN={},BK={},WM={},WN={},SIDE={},SPLIT={:d}", block[0], block[1],
                     block[2], wave[0], wave[1], side, splits_k);
}

std::optional<std::string> Tiling::find_mismatch(const Problem& problem) const {
  if (!problem.convolution) {
    return "it is for convolutions";
  }
  const Convolution& convolution = *problem.convolution;
  if (direction != convolution.direction) {
    return fmt::format("its direction is {}, not {}", to_string(direction),
                       to_string(convolution.direction));
  }
  if (const std::string type = to_string(problem.a.type); precisions.at(precision).type != type) {
    return fmt::format("its precision is {}, not {}", precision, type);
  }
  if (layout != replace_all(layout_of(convolution), "d", "")) {
    return fmt::format("its layout is {}, not {}", layout, layout_of(convolution));
  }
  if (pointwise_only && std::ranges::any_of(convolution.axes, [](const SpatialAxis& axis) {
        return axis.filter > 1 || axis.stride > 1 || axis.pad > 0;
      })) {
    return "nxe = 0 is for a 1x1 filter with no stride or padding";
  }
  return flaw.empty() ? std::nullopt : std::optional(flaw);
}

TilingFile read_tilings(Input& input) {
  std::vector<TilingSection> sections = read_config_sections(input);
  const bool is_sequence = is_sequence_file(sections);
  TilingFile file;
  for (TilingSection& section : sections) {
    if (section.name().starts_with("igemm_") || section.name() == "v4r1_dynamic_kernel") {
      SectionReader(section, file).read(is_sequence);
    } else if (section.name() != "codegen") {
      file.idle_keys.insert(fmt::format("[{}]", section.name()));
      continue;
    }
    std::ranges::copy(section.untaken_keys(), std::inserter(file.idle_keys, file.idle_keys.end()));
  }
  if (file.tilings.empty()) {
    throw InputError(
        fmt::format("{}: no section is a kernel, such as [igemm_fwd_gtc]", input.name()));
  }
  return file;
}

}  // namespace gemmbench
