#include "backends/support/host_gemm/packed_block.h"

#include <algorithm>
#include <cstring>

namespace gemmbench::host_gemm {
namespace {

// Lines are staged in pieces that fit L1.
constexpr int staged_lines = 16;
constexpr int staged_chunks = 16;

int widest_panel(const Engine& engine) {
  return engine.shapes[engine.shape_count - 1].lines;
}

/// Not a power of two, so that the lines fall in different sets of the cache.
int64_t staging_stride(const Engine& engine, int64_t block_lines) {
  return std::max<int64_t>(staged_chunks * engine.chunk_size,
                           round_up(block_lines, widest_panel(engine))) +
         chunk_words;
}

int narrowest_shape(const Engine& engine, int64_t lines) {
  int shape = 0;
  while (shape + 1 < engine.shape_count && engine.shapes[shape].lines < lines) {
    ++shape;
  }
  return shape;
}

int64_t padded_lines(const Engine& engine, int64_t lines) {
  return lines > widest_panel(engine) ? round_up(lines, widest_panel(engine))
                                      : engine.shapes[narrowest_shape(engine, lines)].lines;
}

}  // namespace

PackedBlock::PackedBlock(const EngineChoice& choice, const Blocking& plan)
    : engine_(choice.engine),
      movers_(choice.movers),
      words_(padded_lines(*engine_, plan.block_lines) * plan.block_chunks * engine_->chunk_size),
      staging_(staged_lines * staging_stride(*engine_, plan.block_lines)) {
  // Packing runs in a parallel region, where nothing may throw.
  panels_.reserve(ceil_div(plan.block_lines, widest_panel(*engine_)));
}

void PackedBlock::lay_out(const Window& window) {
  panels_.clear();
  uint32_t* words = words_.data();
  for (int64_t line = 0; line < window.lines;) {
    const int shape = narrowest_shape(*engine_, window.lines - line);
    panels_.push_back({shape, line, words});
    line += engine_->shapes[shape].lines;
    words += engine_->shapes[shape].lines * window.chunks * engine_->chunk_size;
  }
}

void PackedBlock::pack(const Loader& loader, const Window& window) {
  lay_out(window);
  std::span<const Panel> rest = panels_;
  if (loader.runs_across()) {
    const size_t ungrouped = rest.size() - (engine_->shapes[rest.back().shape].group > 1 ? 1 : 0);
    pack_across(loader, window, rest.first(ungrouped));
    rest = rest.subspan(ungrouped);
  }
  for (const Panel& panel : rest) {
    pack_along(loader, window, panel);
  }
}

void PackedBlock::pack_across(const Loader& loader, const Window& window,
                              std::span<const Panel> panels) {
  if (panels.empty()) {
    return;
  }
  const int64_t covered = panels.back().first_line + engine_->shapes[panels.back().shape].lines;
  const int64_t lines = std::min(covered, window.lines);
  const int64_t stride = staging_stride(*engine_, lines);
  uint32_t* staged = staging_.data();
  for (int word = 0; word < chunk_words; ++word) {
    std::fill(staged + word * stride + lines, staged + word * stride + covered, 0);
  }
  for (int64_t chunk = 0; chunk < window.chunks; ++chunk) {
    loader.read_across({window.batch, window.line, lines, window.chunk + chunk, 1}, staged, stride);
    for (const Panel& panel : panels) {
      const int width = engine_->shapes[panel.shape].lines;
      uint32_t* to = panel.words + chunk * chunk_words * width;
      for (int word = 0; word < chunk_words; ++word) {
        std::copy_n(staged + word * stride + panel.first_line, width, to + word * width);
      }
    }
  }
}

void PackedBlock::pack_along(const Loader& loader, const Window& window, const Panel& panel) {
  const PanelShape& shape = engine_->shapes[panel.shape];
  const int64_t stride = staging_stride(*engine_, 0);
  uint32_t* staged = staging_.data();
  for (int64_t line = 0; line < shape.lines; line += staged_lines) {
    const int64_t first = panel.first_line + line;
    const int64_t lines = std::min<int64_t>(staged_lines, shape.lines - line);
    const int64_t present = std::clamp<int64_t>(window.lines - first, 0, lines);
    for (int64_t chunk = 0; chunk < window.chunks; chunk += staged_chunks) {
      const int64_t chunks = std::min<int64_t>(staged_chunks, window.chunks - chunk);
      const int64_t words = chunks * engine_->chunk_size;
      if (present > 0) {
        loader.read_lines(
            {window.batch, window.line + first, present, window.chunk + chunk, chunks}, staged,
            stride);
      }
      for (int64_t absent = present; absent < lines; ++absent) {
        std::fill_n(staged + absent * stride, words, 0);
      }
      uint32_t* to = panel.words + chunk * engine_->chunk_size * shape.lines + line * shape.group;
      movers_->transpose(staged, stride, lines, words / shape.group, shape.group, to,
                         shape.lines * shape.group);
    }
  }
}

}  // namespace gemmbench::host_gemm
