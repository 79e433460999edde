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

/// The shape for the next panel: the narrowest that takes all `lines`, unless a full one and a
/// second for the rest have clearly less padding.
int next_shape(const Engine& engine, int64_t lines) {
  const int shape = narrowest_shape(engine, lines);
  if (shape == 0 || lines <= chunk_words) {
    return shape;
  }
  const int full = engine.shapes[shape - 1].lines;
  const int rest = engine.shapes[narrowest_shape(engine, lines - full)].lines;
  return full + rest + 4 <= engine.shapes[shape].lines ? shape - 1 : shape;
}

/// With a gap, so that the same step of each panel falls in different sets of the cache.
int64_t panel_words(const Engine& engine, int64_t lines, int64_t chunks) {
  return lines * (chunks * engine.chunk_size + (lines < chunk_words ? 0 : 1));
}

int64_t padded_lines(const Engine& engine, int64_t lines) {
  return lines > widest_panel(engine) ? round_up(lines, widest_panel(engine))
                                      : engine.shapes[narrowest_shape(engine, lines)].lines;
}

}  // namespace

PackedBlock::PackedBlock(const EngineChoice& choice, const Blocking& plan)
    : engine_(choice.engine),
      movers_(choice.movers),
      words_(plan.sweeps ? 0
                         : panel_words(*engine_, padded_lines(*engine_, plan.block_lines),
                                       plan.block_chunks)),
      staging_(staged_lines * staging_stride(*engine_, plan.block_lines)) {
  if (engine_->word == Word::bf16 && plan.block_lines <= max_arranged_lines) {
    arranged_.emplace(plan.block_lines * chunk_words *
                      round_up(plan.block_chunks, arranged_chunks));
  }
  // Packing runs in a parallel region, where nothing may throw.
  panels_.reserve(ceil_div(plan.block_lines, widest_panel(*engine_)) + 1);
}

void PackedBlock::lay_out(const Window& window) {
  panels_.clear();
  uint32_t* words = words_.data();
  for (int64_t line = 0; line < window.lines;) {
    const int shape = next_shape(*engine_, window.lines - line);
    panels_.push_back({shape, line, words});
    line += engine_->shapes[shape].lines;
    words += panel_words(*engine_, engine_->shapes[shape].lines, window.chunks);
  }
}

void PackedBlock::pack(const Loader& loader, const Window& window) {
  lay_out(window);
  if (loader.is_gathered() && loader.runs_across()) {
    pack_by_chunks(loader, window);
    return;
  }
  for (size_t index = 0; index < panels_.size();) {
    const Panel& panel = panels_[index];
    const PanelShape& shape = engine_->shapes[panel.shape];
    const int64_t left = window.lines - panel.first_line;
    if (!loader.runs_across() || shape.group > 1 || round_up(left, chunk_words) < shape.lines) {
      pack_along(loader, window, panel);
      ++index;
      continue;
    }
    // Full panels go together, so that memory is read in long runs.
    const int64_t count = std::max<int64_t>(left / shape.lines, 1);
    pack_across(loader,
                {window.batch, window.line + panel.first_line, std::min(left, count * shape.lines),
                 window.chunk, window.chunks},
                panel);
    index += count;
  }
}

const uint32_t* PackedBlock::arrange_for(const Loader& streamed, const Window& window) {
  if (!arranged_ || !streamed.takes_arranged_panel()) {
    return nullptr;
  }
  // Elements past the strip's whole chunks must meet no code, in case they are not finite.
  const int64_t chunks = std::min(window.chunks, streamed.direct_chunks() - window.chunk);
  uint32_t* to = arranged_->data();
  return streamed.decoder()->arrange(words_.data(), window.lines, chunks, to) ? to : nullptr;
}

/// Goes across all panels with each chunk, so that memory is read in long runs.
void PackedBlock::pack_by_chunks(const Loader& loader, const Window& window) {
  for (int64_t chunk = 0; chunk < window.chunks; ++chunk) {
    for (Panel panel : panels_) {
      panel.words += chunk * engine_->chunk_size * engine_->shapes[panel.shape].lines;
      pack_along(loader, {window.batch, window.line, window.lines, window.chunk + chunk, 1}, panel);
    }
  }
}

void PackedBlock::pack_across(const Loader& loader, const Window& window, const Panel& first) {
  const int width = engine_->shapes[first.shape].lines;
  const int64_t stride = staging_stride(*engine_, window.lines);
  for (int64_t chunk = 0; chunk < window.chunks; ++chunk) {
    const Window piece = {window.batch, window.line, window.lines, window.chunk + chunk, 1};
    const Scatter to = {.data = first.words + chunk * chunk_words * width,
                        .width = width,
                        .word_stride = width,
                        .panel_stride = panel_words(*engine_, width, window.chunks)};
    if (loader.can_scatter(window.lines)) {
      loader.scatter(piece, to);
      continue;
    }
    loader.read_across(piece, staging_.data(), stride);
    const auto* staged = reinterpret_cast<const uint8_t*>(staging_.data());
    movers_->interleave({staged, stride * 4, chunk_words, 0}, 1, window.lines, to);
  }
}

void PackedBlock::pack_along(const Loader& loader, const Window& window, const Panel& panel) {
  const PanelShape& shape = engine_->shapes[panel.shape];
  for (int64_t line = 0; line < shape.lines; line += staged_lines) {
    const int64_t first = panel.first_line + line;
    const int64_t lines = std::min<int64_t>(staged_lines, shape.lines - line);
    const int64_t present = std::clamp<int64_t>(window.lines - first, 0, lines);
    for (int64_t chunk = 0; chunk < window.chunks; chunk += staged_chunks) {
      const int64_t chunks = std::min<int64_t>(staged_chunks, window.chunks - chunk);
      const int64_t words = chunks * engine_->chunk_size;
      const Window piece = {window.batch, window.line + first, present, window.chunk + chunk,
                            chunks};
      const bool ends_lines = chunk + chunks == window.chunks;
      const int64_t next_line = ends_lines ? first + lines : first;
      const int64_t next_chunk = ends_lines ? 0 : chunk + chunks;
      loader.prefetch({window.batch, window.line + next_line,
                       std::min<int64_t>(staged_lines, window.lines - next_line),
                       window.chunk + next_chunk,
                       std::min<int64_t>(staged_chunks, window.chunks - next_chunk)});
      const Staged from = stage(loader, piece, lines);
      uint32_t* to = panel.words + chunk * engine_->chunk_size * shape.lines + line * shape.group;
      movers_->transpose(from.words, from.stride, lines, words / shape.group, shape.group, to,
                         shape.lines * shape.group);
    }
  }
}

/// The words of `piece`, followed by lines of zeros up to `lines`.
PackedBlock::Staged PackedBlock::stage(const Loader& loader, const Window& piece, int64_t lines) {
  if (loader.holds_words() && piece.lines == lines &&
      piece.chunk + piece.chunks <= loader.direct_chunks()) {
    const Lines stored = loader.lines_at(piece);
    if ((reinterpret_cast<uintptr_t>(stored.data) | stored.stride) % 4 == 0) {
      return {reinterpret_cast<const uint32_t*>(stored.data), stored.stride / 4};
    }
  }
  const int64_t stride = staging_stride(*engine_, 0);
  if (piece.lines > 0) {
    loader.read_lines(piece, staging_.data(), stride);
  }
  for (int64_t absent = piece.lines; absent < lines; ++absent) {
    std::fill_n(staging_.data() + absent * stride, piece.chunks * engine_->chunk_size, 0);
  }
  return {staging_.data(), stride};
}

}  // namespace gemmbench::host_gemm
