#pragma once

#include "backends/support/host_gemm/engine_choice.h"
#include "backends/support/host_gemm/wide_product.h"
#include "harness/gemm/matrix_view.h"

namespace gemmbench::host_gemm {

/// Whether an operand's neighbours in memory are in different lines, as for B in layout nn.
bool runs_across_lines(const Problem& problem, Role role);
bool is_contiguous_along_k(const Problem& problem, Role role);
/// Whether each line starts where the one before it ends.
bool is_one_piece(const Problem& problem, Role role);
/// Whether `Engine::sweep` can read an operand where it lies.
bool can_sweep(const Problem& problem, Role role, const Engine& engine);

/// Some chunks of some lines.
struct Window {
  int64_t batch;
  int64_t line;
  int64_t lines;
  int64_t chunk;
  int64_t chunks;
  int64_t gap = 1;  ///< from one of its lines to the next; more than 1 only for a spread strip
};

/// Gives A or B as an engine's words, with block scales applied and zeros past the end of K.
/// Apart from `WideProduct`, nothing else in the kernel knows where their elements are.
class Loader {
 public:
  /// The most lines that one call reads from an operand that runs across its lines.
  static constexpr int max_lines_across = 64;

  /// `wide` is null, or what made `problem`.
  Loader(const Problem& problem, Role role, const EngineChoice& choice, bool for_panel,
         const WideProduct* wide);

  /// Takes the operand's buffers from a view of it.
  void bind(const MatrixView& view) { view_ = view; }

  bool runs_across() const { return runs_across_; }
  /// Whether only `read_lines` can give its words.
  bool is_gathered() const { return gatherer_ != nullptr; }
  /// Whether the stored codes are already the engine's elements.
  bool holds_words() const { return holds_words_; }
  /// The vector decoder for this operand, or null.
  const Decoder* decoder() const { return decoder_; }

  /// Whether that decoder's kernels can use an arranged panel.
  bool takes_arranged_panel() const;

  /// The leading chunks of each line that a kernel or a decoder can read where they are.
  int64_t direct_chunks() const { return direct_chunks_; }
  /// Whether lines are the engine's elements, contiguous along K.
  bool holds_lines_of_words() const { return holds_words_ && view_.step == 1 && !runs_across_; }
  /// The bytes at the end of a window's words that lie past the end of K.
  int64_t spare_bytes(const Window& window) const;
  Lines lines_at(const Window& window) const;
  /// Only for an operand that holds words and is contiguous across its lines.
  Rows rows_at(const Window& window) const;
  /// What to prefetch while the first strip of a window is multiplied; null if nothing. `whole_k`
  /// says that lines are read from end to end before the next strip, and `one_panel` that they are
  /// read only once.
  Ahead later_strip(const Window& window, bool whole_k, bool one_panel) const;

  /// What the `turn`-th of some vector kernels should prefetch, so that together they cover a
  /// window; null once they have.
  Ahead share_of(const Window& window, int64_t turn) const;

  /// Prefetches the block scales that go with `later_strip`.
  void prefetch_scales(const Window& window) const;

  /// Prefetches a window, if its lines are contiguous along K.
  void prefetch(const Window& window) const;

  /// Writes to[line][word].
  void read_lines(const Window& window, uint32_t* to, int64_t stride) const;

  /// Writes to[word][line] for one chunk, in whole vectors, for up to max_run lines. Only for an
  /// operand that runs across its lines.
  void read_across(const Window& window, uint32_t* to, int64_t stride) const;

  /// Whether `scatter` can take that many lines: it is the same in one pass, but has no decoding.
  bool can_scatter(int64_t lines) const {
    return holds_words_ && view_.line_stride == 1 && lines % chunk_words == 0;
  }
  void scatter(const Window& window, const Scatter& to) const;

  /// Row or tensor scales of some lines; false if the operand has none.
  bool read_line_scales(const Window& window, float* to) const;

 private:
  void copy_lines(const Window& window, uint32_t* to, int64_t stride) const;
  void read_along(int64_t batch, int64_t line, int64_t at, int64_t count, uint32_t* to) const;
  const uint8_t* cell(int64_t batch, int64_t line, int64_t at) const;
  const uint8_t* scale_codes(int64_t batch, int64_t line, int64_t at) const;

  MatrixView view_;
  Role role_;
  const WideProduct* gatherer_;  ///< null unless the words come from it
  const Engine* engine_;
  const Movers* movers_;
  Encoding encoding_;
  int per_word_;
  bool runs_across_;
  bool holds_words_;
  int shift_;  ///< from a 32-bit value to the engine's element
  const float* scale_values_ = nullptr;
  const Decoder* decoder_ = nullptr;
  DecodeLines decode_lines_ = nullptr;
  const void* table_ = nullptr;
  int64_t direct_chunks_ = 0;
  int64_t chunk_bytes_;
  int64_t lines_ahead_;
};

}  // namespace gemmbench::host_gemm
