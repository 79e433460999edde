#include "backends/support/host_gemm/task_runner.h"

#include <algorithm>

namespace gemmbench::host_gemm {
namespace {

/// Strips are decoded this many chunks at a time, which keeps them in L1.
constexpr int64_t decoded_chunks = 32;

int64_t sums_rows(const Blocking& plan) {
  return plan.has_whole_k() ? band_lines : round_up(plan.range_lines, band_lines);
}

Lines as_lines(const uint32_t* words, int64_t stride) {
  return {.data = reinterpret_cast<const uint8_t*>(words), .stride = stride * 4};
}

}  // namespace

TaskRunner::TaskRunner(const Job& job)
    : job_(&job),
      block_(job.choice, job.plan),
      // A panel writes whole vectors, even if it starts in the middle of one.
      sums_stride_(round_up(job.plan.block_lines, chunk_words) +
                   (job.plan.block_lines > 8 ? chunk_words : 0)),
      decoded_stride_(
          round_up(std::min(decoded_chunks, job.plan.block_chunks) * job.choice.engine->chunk_size,
                   chunk_words) +
          chunk_words),
      sums_(sums_rows(job.plan) * sums_stride_),
      offsets_(job.choice.engine->strip_lines * sums_stride_),
      decoded_(band_lines * decoded_stride_),
      transposed_(chunk_words * band_lines) {}

void TaskRunner::run(int64_t task) {
  const Blocking& plan = job_->plan;
  const int64_t index = task / plan.ranges;
  const int64_t first = task % plan.ranges * plan.range_lines;
  const int64_t end = std::min(first + plan.range_lines, plan.streamed_lines);
  const bool whole_k = plan.has_whole_k();

  Window block = {.batch = index / plan.blocks, .line = index % plan.blocks * plan.block_lines};
  block.lines = std::min(plan.block_lines, plan.packed_lines - block.line);
  for (; block.chunk < plan.chunks; block.chunk += plan.block_chunks) {
    block.chunks = std::min(plan.block_chunks, plan.chunks - block.chunk);
    if (index != packed_index_) {
      pack(block);
      packed_index_ = whole_k ? index : -1;
    }
    for (int64_t line = first; line < end; line += band_lines) {
      const Window band = {block.batch, line, std::min<int64_t>(band_lines, end - line),
                           block.chunk, block.chunks};
      uint32_t* sums = sums_.data() + (whole_k ? 0 : line - first) * sums_stride_;
      multiply_band(band, sums);
      if (block.chunk + block.chunks == plan.chunks) {
        write_band(band, block, sums);
      }
    }
  }
}

void TaskRunner::pack(const Window& block) {
  block_.pack(job_->packed, block);
  if (!job_->choice.engine->offsets_strip) {
    return;
  }
  std::fill_n(decoded_.data(), decoded_stride_, 0);
  for (int64_t chunk = 0; chunk < block.chunks; chunk += decoded_chunks) {
    multiply_panels({.strip = as_lines(decoded_.data(), 0),
                     .chunks = std::min(decoded_chunks, block.chunks - chunk),
                     .sums = offsets_.data(),
                     .accumulates = block.chunk + chunk > 0},
                    chunk, nullptr);
  }
}

void TaskRunner::multiply_band(const Window& band, uint32_t* sums) {
  const Loader& loader = job_->streamed;
  if (loader.runs_across()) {
    multiply_strips(band, band.chunk, sums);
    return;
  }
  const int strip_lines = job_->choice.engine->strip_lines;
  const int shape = block_.panels().front().shape;
  const bool fuses = loader.decoder() != nullptr && shape < max_dot_shapes &&
                     loader.decoder()->fused[shape] != nullptr;
  const int64_t in_place =
      loader.holds_words() || fuses
          ? std::clamp<int64_t>(loader.direct_chunks() - band.chunk, 0, band.chunks)
          : 0;
  for (int64_t line = 0; line < band.lines; line += strip_lines) {
    Window strip = band;
    strip.line += line;
    strip.lines = std::min<int64_t>(strip_lines, band.lines - line);
    uint32_t* strip_sums = sums + line * sums_stride_;
    if (strip.lines == strip_lines && in_place > 0) {
      multiply_panels({.strip = loader.lines_at(strip),
                       .chunks = in_place,
                       .sums = strip_sums,
                       .accumulates = band.chunk > 0,
                       .ahead = loader.next_strip(strip, job_->plan.has_whole_k())},
                      0, fuses ? loader.decoder()->fused : nullptr);
      strip.chunk += in_place;
      strip.chunks -= in_place;
    }
    multiply_strips(strip, band.chunk, strip_sums);
  }
}

/// Multiplies by way of the buffer of decoded words. The packed block starts at `first_chunk`.
void TaskRunner::multiply_strips(const Window& strips, int64_t first_chunk, uint32_t* sums) {
  const Loader& loader = job_->streamed;
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t end = strips.chunk + strips.chunks;
  for (Window piece = strips; piece.chunk < end; piece.chunk += decoded_chunks) {
    piece.chunks = std::min(decoded_chunks, end - piece.chunk);
    loader.read_lines(piece, decoded_.data(), decoded_stride_);
    std::fill(decoded_.data() + piece.lines * decoded_stride_,
              decoded_.data() + round_up(piece.lines, strip_lines) * decoded_stride_, 0);
    for (int64_t line = 0; line < piece.lines; line += strip_lines) {
      multiply_panels({.strip = as_lines(decoded_.data() + line * decoded_stride_, decoded_stride_),
                       .chunks = piece.chunks,
                       .sums = sums + line * sums_stride_,
                       .accumulates = piece.chunk > 0,
                       .ahead = loader.next_strip(piece, job_->plan.has_whole_k())},
                      piece.chunk - first_chunk, nullptr);
    }
  }
}

/// Runs one strip past every panel, from the block's chunk `first_chunk` on.
void TaskRunner::multiply_panels(Tile tile, int64_t first_chunk, const TileKernel* fused) {
  const Engine& engine = *job_->choice.engine;
  uint32_t* sums = tile.sums;
  tile.sums_stride = sums_stride_;
  for (const PackedBlock::Panel& panel : block_.panels()) {
    const PanelShape& shape = engine.shapes[panel.shape];
    tile.panel = panel.words + first_chunk * engine.chunk_size * shape.lines;
    tile.sums = sums + panel.first_line;
    if (tile.ahead.data == nullptr) {
      tile.ahead = {.data = tile.strip.data};
    }
    (fused == nullptr ? shape.kernel : fused[panel.shape])(tile);
    tile.ahead = {};
  }
}

void TaskRunner::write_band(const Window& band, const Window& block, uint32_t* sums) {
  const Movers& movers = *job_->choice.movers;
  if (job_->choice.engine->offsets_strip) {
    movers.subtract(offsets_.data(), band.lines, block.lines, sums, sums_stride_);
  }
  alignas(64) float band_scales[band_lines];
  alignas(64) float block_scales[max_run];
  Output to = job_->output;
  to.data += band.batch * job_->output_batch_bytes + band.line * to.row_stride +
             block.line * to.col_stride;
  to.row_scales = job_->streamed.read_line_scales(band, band_scales) ? band_scales : nullptr;
  to.col_scales = job_->packed.read_line_scales(block, block_scales) ? block_scales : nullptr;
  if (band.lines == 1 || (block.lines > 1 && to.col_stride <= to.row_stride)) {
    movers.store(to, sums, sums_stride_, band.lines, block.lines);
    return;
  }
  std::swap(to.row_stride, to.col_stride);
  std::swap(to.row_scales, to.col_scales);
  for (int64_t line = 0; line < block.lines; line += chunk_words) {
    const int64_t lines = std::min<int64_t>(chunk_words, block.lines - line);
    movers.transpose(sums + line, sums_stride_, band.lines, lines, 1, transposed_.data(),
                     band_lines);
    Output part = to;
    part.data += line * to.row_stride;
    part.row_scales = to.row_scales == nullptr ? nullptr : to.row_scales + line;
    movers.store(part, transposed_.data(), band_lines, lines, band.lines);
  }
}

}  // namespace gemmbench::host_gemm
