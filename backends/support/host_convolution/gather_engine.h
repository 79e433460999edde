#pragma once

// The GEMM kernel's inner loop, with operands that it finds through tables. Like engine.h, this
// file is compiled for several instruction sets, and holds only plain data.

#include <cstdint>

namespace gemmbench::host_gemm {

/// A row of the implicit product: where its operand starts, and where its sums are. All offsets
/// count words.
struct GatherLine {
  int32_t source;
  int32_t sums;
};

/// A step along K: how far its word is from the start of any line, and where the panel has it.
struct GatherStep {
  int32_t source;
  int32_t panel;
};

/// Memory that a kernel brings into L2, a little with each strip: `runs` of `bytes` each.
struct Upcoming {
  const void* data;
  int64_t bytes;
  int64_t runs;
  int64_t stride;
};

/// sums[line][i] = the sum over steps of source[line + step] * panel[step][i].
struct GatherTile {
  const uint32_t* source;
  const uint32_t* panel;
  uint32_t* sums;
  const GatherLine* lines;
  int64_t line_count;
  const GatherStep* steps;
  int64_t step_count;
  bool accumulates;  ///< adds to `sums` instead of replacing them
  Upcoming upcoming[2];

  // Only for lanewise kernels.
  int64_t vectors;         ///< side by side in the source, the panel and the sums
  int64_t group_channels;  ///< a power of two, up to the lanes
  int64_t partner_pitch;   ///< from one r to the next, in the filter or in its sums
  int64_t row_lines;       ///< for `by_window`: lines come in rows of so many neighbouring pixels
};
using GatherKernel = void (*)(const GatherTile&);

/// The usual images are 7 pixels wide, times a power of two.
constexpr int window_lines = 7;

struct GatherEngine {
  const char* name;  ///< that of the Engine with the same arithmetic; null ends a list
  int signs;         ///< for bytes: 2 if the strip is signed, plus 1 if the panel is
  int lanes;
  int max_vectors;
  GatherKernel by_vectors[4];  ///< for panels of 1 to `max_vectors` vectors
  /// For narrow groups, with r below `group_channels`. Here sums[line][i ^ r] is the sum over r and
  /// steps of source[line + step][i] * panel[step][r][i].
  GatherKernel lanewise;
  /// Here sums[line][r][i] is the sum over steps of source[line + step][i] * panel[step][i ^ r].
  GatherKernel lanewise_weights;
  /// `lanewise` for groups of one, where steps come in rows of 3, 5 or 7 that are as far apart as
  /// the lines. A row of those has `window_lines` or more. It never accumulates.
  GatherKernel by_window[3];
};

extern const GatherEngine portable_gathers[];
extern const GatherEngine avx2_gathers[];
extern const GatherEngine avx512_gathers[];
extern const GatherEngine avx512_vnni_gathers[];
extern const GatherEngine avx512_bf16_gathers[];

}  // namespace gemmbench::host_gemm
