#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/loader.h"
#include "backends/support/host_gemm/word_buffer.h"

namespace gemmbench::host_gemm {

/// One block of the packed operand, cut into panels.
class PackedBlock {
 public:
  struct Panel {
    int shape;  ///< an index into the engine's shapes
    int64_t first_line;
    uint32_t* words;
  };

  PackedBlock(const EngineChoice& choice, const Blocking& plan);

  void pack(const Loader& loader, const Window& window);
  std::span<const Panel> panels() const { return panels_; }

  /// Whether kernels write no sums past the last line of `window`, which is what was packed.
  bool fills_whole_vectors(const Window& window) const {
    const Panel& last = panels_.back();
    const int lines = engine_->shapes[last.shape].lines;
    return last.first_line + lines == window.lines && lines % chunk_words == 0;
  }

  /// After `pack`: the block as the fastest kernels for `streamed` want it, or null if there are
  /// none for it.
  const uint32_t* arrange_for(const Loader& streamed, const Window& window);

 private:
  struct Staged {
    const uint32_t* words;
    int64_t stride;
  };

  Staged stage(const Loader& loader, const Window& piece, int64_t lines);
  void lay_out(const Window& window);
  void pack_by_chunks(const Loader& loader, const Window& window);
  void pack_across(const Loader& loader, const Window& window, const Panel& first);
  void pack_along(const Loader& loader, const Window& window, const Panel& panel);

  const Engine* engine_;
  const Movers* movers_;
  WordBuffer words_;
  WordBuffer staging_;
  std::optional<WordBuffer> arranged_;
  std::vector<Panel> panels_;
};

}  // namespace gemmbench::host_gemm
