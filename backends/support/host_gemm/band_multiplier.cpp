#include "backends/support/host_gemm/band_multiplier.h"

#include <algorithm>
#include <functional>

#include "backends/support/host_gemm/output_band.h"

namespace gemmbench::host_gemm {

namespace {

/// Strips are decoded this many chunks at a time, which keeps them in L1.
constexpr int64_t decoded_chunks = 32;

Lines as_lines(const uint32_t* words, int64_t stride) {
  return {.data = reinterpret_cast<const uint8_t*>(words), .stride = stride * 4};
}

}  // namespace

BandMultiplier::BandMultiplier(const Job& job)
    : job_(&job),
      packed_(job.choice, job.plan),
      decoded_stride_(
          round_up(std::min(decoded_chunks, job.plan.block_chunks) * job.choice.engine->chunk_size,
                   chunk_words) +
          chunk_words),
      decoded_(band_lines * decoded_stride_),
      offsets_(job.choice.engine->strip_lines * job.sums_stride()) {}

void BandMultiplier::pack(const Window& block, const Window& slice) {
  packed_.pack(job_->packed, block);
  block_ = block;
  slice_ = slice;
  arranged_ = packed_.arrange_for(job_->streamed, block);
  if (!job_->choice.engine->offsets_strip) {
    return;
  }
  std::fill_n(decoded_.data(), decoded_stride_, 0);
  for (int64_t chunk = 0; chunk < block.chunks; chunk += decoded_chunks) {
    Tile tile = {.strip = as_lines(decoded_.data(), 0),
                 .chunks = std::min(decoded_chunks, block.chunks - chunk),
                 .sums = offsets_.data(),
                 .sums_stride = job_->sums_stride(),
                 .accumulates = block.chunk + chunk > slice_.chunk};
    multiply_panels(tile, chunk, nullptr);
  }
}

void BandMultiplier::expect_to_pack(const Window& block) {
  coming_block_ = block;
  turn_ = 0;
}

void BandMultiplier::multiply(const Window& band, const Sums& sums, bool goes_to_c) {
  written_band_ = goes_to_c ? band : Window{};
  // AMX's kernels prefetch C themselves, and so do the others where it holds their sums.
  if (goes_to_c && !sums.in_c && !uses_amx(*job_->choice.engine)) {
    output_prefetcher_ = RunPrefetcher(runs_of_c(*job_, band, block_));
  }
  const Window done = multiply_in_place(band, sums);
  // Lines that run along K are decoded a strip at a time, so that the next one can be prefetched.
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t at_once = job_->streamed.runs_across() ? band.lines : strip_lines;
  const int64_t first = done.chunks == band.chunks ? done.lines : 0;
  for (int64_t line = first; line < band.lines; line += at_once) {
    const int64_t skipped = line < done.lines ? done.chunks : 0;
    multiply_decoded({band.batch, band.line + (band.gap > 1 ? line / strip_lines : line),
                      std::min(at_once, band.lines - line), band.chunk + skipped,
                      band.chunks - skipped, band.gap},
                     {sums.data + line * sums.stride, sums.stride, sums.in_c});
  }
}

/// Multiplies the whole strips and chunks that a kernel can read where they lie, and returns them.
Window BandMultiplier::multiply_in_place(const Window& band, const Sums& sums) {
  const Loader& loader = job_->streamed;
  const Engine& engine = *job_->choice.engine;
  const int strip_lines = engine.strip_lines;
  const int shape = packed_.panels().back().shape;
  const bool one_panel = packed_.panels().size() == 1;
  const bool fuses = one_panel && loader.decoder() != nullptr && shape < max_dot_shapes &&
                     loader.decoder()->fused[shape] != nullptr;
  const bool reads_to_end = loader.holds_lines_of_words() && !uses_amx(engine);
  const int64_t chunks =
      reads_to_end ? band.chunks : std::min(loader.direct_chunks() - band.chunk, band.chunks);
  // Copying a short strip costs less than a second pass over the sums for the end of its lines.
  const bool is_copied = chunks < band.chunks && band.chunks <= decoded_chunks;
  if (chunks <= 0 || !(fuses || (loader.holds_words() && !is_copied))) {
    return {};
  }
  Tile tile = {.strip = loader.lines_at(band),
               .chunks = chunks,
               .sums_stride = sums.stride,
               .accumulates = band.chunk > slice_.chunk,
               .spare_bytes = loader.spare_bytes({.chunk = band.chunk, .chunks = chunks}),
               .arranged = arranged_};
  Ahead ahead = loader.later_strip(band, job_->plan.has_whole_k(), one_panel);
  const int64_t step = band.gap > 1 ? 1 : strip_lines;
  const Lines neighbours = loader.lines_at({band.batch, band.line, 1, band.chunk});
  Window strip = {band.batch, band.line, strip_lines, band.chunk, chunks, band.gap};
  int64_t line = 0;
  for (; line + strip_lines <= band.lines; line += strip_lines, strip.line += step) {
    tile.sums = sums.data + line * sums.stride;
    tile.ahead = ahead;
    loader.prefetch_scales(strip);
    multiply_panels(tile, 0, fuses ? loader.decoder()->fused : nullptr);
    tile.strip.data += step * neighbours.stride;
    tile.strip.scales += step * neighbours.scale_stride;
    ahead.data += step * neighbours.stride;
  }
  return {band.batch, band.line, line, band.chunk, chunks};
}

/// Multiplies by way of the buffer of decoded words.
void BandMultiplier::multiply_decoded(const Window& strips, const Sums& sums) {
  const Loader& loader = job_->streamed;
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t end = strips.chunk + strips.chunks;
  for (int64_t chunk = strips.chunk; chunk < end; chunk += decoded_chunks) {
    const Window piece = {
        strips.batch, strips.line, strips.lines, chunk, std::min(decoded_chunks, end - chunk),
        strips.gap};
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
                   .accumulates = chunk > slice_.chunk,
                   .ahead = loader.later_strip(piece, job_->plan.has_whole_k(),
                                               packed_.panels().size() == 1),
                   .spare_bytes = loader.spare_bytes(piece),
                   .spare_lines = line + strip_lines - piece.lines};
      multiply_panels(tile, chunk - block_.chunk, nullptr);
    }
  }
}

/// Runs one strip past every panel, from the block's chunk `first_chunk` on. The tile is changed in
/// place, since copying it takes as long as a short kernel.
void BandMultiplier::multiply_panels(Tile& tile, int64_t first_chunk, const TileKernel* fused) {
  const Engine& engine = *job_->choice.engine;
  uint32_t* sums = tile.sums;
  const bool takes_offsets = sums != offsets_.data() && block_.chunk + first_chunk + tile.chunks ==
                                                            slice_.chunk + slice_.chunks;
  // With vector kernels the first panel prefetches. AMX is through a panel before memory could
  // answer, so there each takes its share.
  const bool amx = uses_amx(engine);
  int64_t unasked = tile.ahead.lines;
  const int64_t share = amx ? ceil_div(unasked, std::ssize(packed_.panels())) : 0;
  for (const PackedBlock::Panel& panel : packed_.panels()) {
    const PanelShape& shape = engine.shapes[panel.shape];
    tile.panel = panel.words + first_chunk * engine.chunk_size * shape.lines;
    tile.sums = sums + panel.first_line * engine.sum_words;
    tile.offsets = takes_offsets ? offsets_.data() + panel.first_line : nullptr;
    if (amx) {
      tile.ahead.lines = std::min(share, unasked);
      unasked -= tile.ahead.lines;
      const int64_t lines = std::min<int64_t>(shape.lines, block_.lines - panel.first_line);
      tile.output = written_band_.lines == 0
                        ? Runs{}
                        : runs_of_c(*job_, written_band_,
                                    {.line = block_.line + panel.first_line, .lines = lines});
    } else if (tile.ahead.data == nullptr || panel.first_line > 0) {
      tile.ahead = spare_prefetch(tile);
    }
    // A third more cache lines than the tile's sums fill, since runs of C are not aligned.
    output_prefetcher_.advance(shape.lines * engine.strip_lines / 12 + 1);
    (fused == nullptr ? shape.kernel : fused[panel.shape])(tile);
    tile.ahead.data += share * tile.ahead.stride;
  }
}

/// A kernel always prefetches something. With nothing left to ask for, that is its own strip.
Ahead BandMultiplier::spare_prefetch(const Tile& tile) {
  if (coming_block_.lines > 0) {
    if (const Ahead ahead = job_->packed.share_of(coming_block_, turn_++); ahead.data != nullptr) {
      return ahead;
    }
    coming_block_ = {};
  }
  return {.data = tile.strip.data};
}

void BandMultiplier::sweep(const Window& block, const Sums& sums) {
  const Engine& engine = *job_->choice.engine;
  Window strip = {block.batch, 0, job_->plan.streamed_lines};
  // A line of zeros after the strip yields the offsets.
  const int64_t lines = strip.lines + (engine.offsets_strip ? 1 : 0);
  std::fill_n(decoded_.data() + strip.lines * decoded_stride_, decoded_stride_, 0);
  std::fill_n(sums.data, lines * sums.stride, 0);
  const int64_t end = block.chunk + block.chunks;
  for (strip.chunk = block.chunk; strip.chunk < end; strip.chunk += decoded_chunks) {
    strip.chunks = std::min(decoded_chunks, end - strip.chunk);
    job_->streamed.read_lines(strip, decoded_.data(), decoded_stride_);
    engine.sweep({.rows = job_->packed.rows_at(
                      {block.batch, block.line, block.lines, strip.chunk, strip.chunks}),
                  .lines = block.lines,
                  .strip = decoded_.data(),
                  .strip_stride = decoded_stride_,
                  .strip_lines = lines,
                  .sums = sums.data,
                  .sums_stride = sums.stride});
  }
  for (int64_t line = 0; engine.offsets_strip && line < strip.lines; ++line) {
    uint32_t* row = sums.data + line * sums.stride;
    std::transform(row, row + block.lines, sums.data + strip.lines * sums.stride, row,
                   std::minus{});
  }
}

}  // namespace gemmbench::host_gemm
