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
      const Sums sums = place_sums(band, block, whole_k ? 0 : line - first);
      multiply_band(band, sums);
      if (block.chunk + block.chunks == plan.chunks) {
        write_band(band, block, sums);
      }
    }
  }
}

uint8_t* TaskRunner::corner_of_c(const Window& band, const Window& block) const {
  const Output& c = job_->output;
  return c.data + band.batch * job_->output_batch_bytes + band.line * c.row_stride +
         block.line * c.col_stride;
}

/// Sums build up in C itself where it needs no more than that, and all tiles fit inside it.
TaskRunner::Sums TaskRunner::place_sums(const Window& band, const Window& block,
                                        int64_t scratch_row) const {
  const Engine& engine = *job_->choice.engine;
  const Output& c = job_->output;
  if (c.takes_sums_as_they_are && c.col_stride == 4 && band.lines % engine.strip_lines == 0 &&
      block.lines % engine.shapes[engine.shape_count - 1].lines == 0) {
    return {reinterpret_cast<uint32_t*>(corner_of_c(band, block)), c.row_stride / 4, true};
  }
  return {sums_.data() + scratch_row * sums_stride_, sums_stride_, false};
}

void TaskRunner::pack(const Window& block) {
  block_.pack(job_->packed, block);
  if (!job_->choice.engine->offsets_strip) {
    return;
  }
  std::fill_n(decoded_.data(), decoded_stride_, 0);
  for (int64_t chunk = 0; chunk < block.chunks; chunk += decoded_chunks) {
    Tile tile = {.strip = as_lines(decoded_.data(), 0),
                 .chunks = std::min(decoded_chunks, block.chunks - chunk),
                 .sums = offsets_.data(),
                 .sums_stride = sums_stride_,
                 .accumulates = block.chunk + chunk > 0};
    multiply_panels(tile, chunk, nullptr);
  }
}

void TaskRunner::multiply_band(const Window& band, const Sums& sums) {
  const Window done = multiply_in_place(band, sums);
  if (done.lines > 0 && done.chunks < band.chunks) {
    multiply_decoded(
        {band.batch, band.line, done.lines, band.chunk + done.chunks, band.chunks - done.chunks},
        band.chunk, sums);
  }
  // Lines that run along K are decoded a strip at a time, so that the next one can be prefetched.
  const int64_t at_once =
      job_->streamed.runs_across() ? band_lines : job_->choice.engine->strip_lines;
  for (int64_t line = done.lines; line < band.lines; line += at_once) {
    multiply_decoded({band.batch, band.line + line, std::min(at_once, band.lines - line),
                      band.chunk, band.chunks},
                     band.chunk, {sums.data + line * sums.stride, sums.stride, sums.in_c});
  }
}

/// Multiplies the whole strips and chunks that a kernel can read where they lie, and returns them.
Window TaskRunner::multiply_in_place(const Window& band, const Sums& sums) {
  const Loader& loader = job_->streamed;
  const int strip_lines = job_->choice.engine->strip_lines;
  const int shape = block_.panels().front().shape;
  const bool fuses = loader.decoder() != nullptr && shape < max_dot_shapes &&
                     loader.decoder()->fused[shape] != nullptr;
  const int64_t chunks = std::min(loader.direct_chunks() - band.chunk, band.chunks);
  if (chunks <= 0 || !(fuses || loader.holds_words())) {
    return {};
  }
  Tile tile = {.strip = loader.lines_at(band),
               .chunks = chunks,
               .sums_stride = sums.stride,
               .accumulates = band.chunk > 0};
  Ahead ahead = loader.later_strip(band, job_->plan.has_whole_k());
  int64_t line = 0;
  for (; line + strip_lines <= band.lines; line += strip_lines) {
    tile.sums = sums.data + line * sums.stride;
    tile.ahead = ahead;
    loader.prefetch_scales({band.batch, band.line + line, strip_lines, band.chunk, chunks});
    multiply_panels(tile, 0, fuses ? loader.decoder()->fused : nullptr);
    tile.strip.data += strip_lines * tile.strip.stride;
    tile.strip.scales += strip_lines * tile.strip.scale_stride;
    ahead.data += strip_lines * tile.strip.stride;
  }
  return {band.batch, band.line, line, band.chunk, chunks};
}

/// Multiplies by way of the buffer of decoded words. The packed block starts at `first_chunk`.
void TaskRunner::multiply_decoded(const Window& strips, int64_t first_chunk, const Sums& sums) {
  const Loader& loader = job_->streamed;
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t end = strips.chunk + strips.chunks;
  for (int64_t chunk = strips.chunk; chunk < end; chunk += decoded_chunks) {
    const Window piece = {strips.batch, strips.line, strips.lines, chunk,
                          std::min(decoded_chunks, end - chunk)};
    loader.read_lines(piece, decoded_.data(), decoded_stride_);
    loader.prefetch_scales(piece);
    for (int64_t line = 0; line < piece.lines; line += strip_lines) {
      for (int64_t absent = piece.lines; absent < line + strip_lines; ++absent) {
        std::fill_n(decoded_.data() + absent * decoded_stride_,
                    piece.chunks * job_->choice.engine->chunk_size, 0);
      }
      Tile tile = {.strip = as_lines(decoded_.data() + line * decoded_stride_, decoded_stride_),
                   .chunks = piece.chunks,
                   .sums = sums.data + line * sums.stride,
                   .sums_stride = sums.stride,
                   .accumulates = chunk > 0,
                   .ahead = loader.later_strip(piece, job_->plan.has_whole_k())};
      multiply_panels(tile, chunk - first_chunk, nullptr);
    }
  }
}

/// Runs one strip past every panel, from the block's chunk `first_chunk` on. Only the first
/// prefetches. The tile is changed in place, since copying it takes as long as a short kernel.
void TaskRunner::multiply_panels(Tile& tile, int64_t first_chunk, const TileKernel* fused) {
  const Engine& engine = *job_->choice.engine;
  uint32_t* sums = tile.sums;
  for (const PackedBlock::Panel& panel : block_.panels()) {
    const PanelShape& shape = engine.shapes[panel.shape];
    tile.panel = panel.words + first_chunk * engine.chunk_size * shape.lines;
    tile.sums = sums + panel.first_line;
    if (tile.ahead.data == nullptr || panel.first_line > 0) {
      tile.ahead = {.data = tile.strip.data};
    }
    (fused == nullptr ? shape.kernel : fused[panel.shape])(tile);
  }
}

void TaskRunner::write_band(const Window& band, const Window& block, const Sums& sums) {
  const Movers& movers = *job_->choice.movers;
  if (job_->choice.engine->offsets_strip) {
    movers.subtract(offsets_.data(), band.lines, block.lines, sums.data, sums.stride);
  }
  if (sums.in_c) {
    return;
  }
  alignas(64) float band_scales[band_lines];
  alignas(64) float block_scales[max_run];
  Output to = job_->output;
  to.data = corner_of_c(band, block);
  to.row_scales = job_->streamed.read_line_scales(band, band_scales) ? band_scales : nullptr;
  to.col_scales = job_->packed.read_line_scales(block, block_scales) ? block_scales : nullptr;
  if (band.lines == 1 || (block.lines > 1 && to.col_stride <= to.row_stride)) {
    movers.store(to, sums.data, sums.stride, band.lines, block.lines);
    return;
  }
  std::swap(to.row_stride, to.col_stride);
  std::swap(to.row_scales, to.col_scales);
  for (int64_t line = 0; line < block.lines; line += chunk_words) {
    const int64_t lines = std::min<int64_t>(chunk_words, block.lines - line);
    movers.transpose(sums.data + line, sums.stride, band.lines, lines, 1, transposed_.data(),
                     band_lines);
    Output part = to;
    part.data += line * to.row_stride;
    part.row_scales = to.row_scales == nullptr ? nullptr : to.row_scales + line;
    movers.store(part, transposed_.data(), band_lines, lines, band.lines);
  }
}

}  // namespace gemmbench::host_gemm
