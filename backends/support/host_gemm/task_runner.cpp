#include "backends/support/host_gemm/task_runner.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace gemmbench::host_gemm {
namespace {

/// Strips are decoded this many chunks at a time, which keeps them in L1.
constexpr int64_t decoded_chunks = 32;

/// Spread strips go to C this many at a time: a whole vector of sums for each of their lines.
constexpr int64_t spread_strips = chunk_words;

int64_t sums_rows(const Job& job) {
  const Blocking& plan = job.plan;
  if (plan.spreads) {
    return spread_strips * job.choice.engine->strip_lines;
  }
  return plan.has_whole_slice() || plan.slices > 1 ? band_lines : plan.range_lines + band_lines;
}

/// Kernels write whole vectors, even if they start in the middle of one.
int64_t sums_stride(const Job& job) {
  const int64_t words = job.plan.block_lines * job.choice.engine->sum_words;
  return round_up(words, job.plan.sweeps ? sweep_width : chunk_words) +
         (job.plan.block_lines > 4 ? chunk_words : 0);
}

/// Whole strips, and whole vectors once transposed.
int64_t lines_in_band(const Job& job) {
  return job.plan.sweeps ? band_lines : std::lcm(job.choice.engine->strip_lines, chunk_words);
}

/// The rows of `Job::slice_sums` for each block, with one to spare for a sweep's line of zeros.
int64_t slice_rows(const Job& job) {
  return round_up(job.plan.streamed_lines, job.choice.engine->strip_lines) + 1;
}

/// The height of the bands in which slices are added up: low enough for each thread to get one.
int64_t added_lines(const Blocking& plan) {
  return std::min<int64_t>(chunk_words, ceil_div(plan.streamed_lines, plan.threads));
}

template <class Value, int Factor = 1>
void add_words(const uint32_t* from, int64_t count, uint32_t* to) {
  constexpr int words = sizeof(Value) / 4;
#pragma omp simd
  for (int64_t i = 0; i < count; i += words) {
    Value sum;
    Value addend;
    std::memcpy(&sum, to + i, sizeof sum);
    std::memcpy(&addend, from + i, sizeof addend);
    sum += Factor * addend;
    std::memcpy(to + i, &sum, sizeof sum);
  }
}

Lines as_lines(const uint32_t* words, int64_t stride) {
  return {.data = reinterpret_cast<const uint8_t*>(words), .stride = stride * 4};
}

}  // namespace

TaskRunner::TaskRunner(const Job& job)
    : job_(&job),
      block_(job.choice, job.plan),
      band_lines_(lines_in_band(job)),
      sums_stride_(sums_stride(job)),
      decoded_stride_(
          round_up(std::min(decoded_chunks, job.plan.block_chunks) * job.choice.engine->chunk_size,
                   chunk_words) +
          chunk_words),
      sums_(sums_rows(job) * sums_stride_),
      offsets_(job.choice.engine->strip_lines * sums_stride_),
      decoded_(band_lines * decoded_stride_),
      transposed_(chunk_words * band_lines) {}

void TaskRunner::begin() {
  packed_index_ = -1;
  if (uses_amx(*job_->choice.engine)) {
    job_->choice.engine->enter();
  }
}

void TaskRunner::end() const {
  if (uses_amx(*job_->choice.engine)) {
    job_->choice.engine->leave();
  }
}

/// Blocks are counted through slices and batches. This gives all of the block's slice.
Window TaskRunner::block_at(int64_t index) const {
  const Blocking& plan = job_->plan;
  const int64_t per_slice = plan.tasks / plan.ranges / plan.slices;
  const int64_t line = index % plan.blocks * plan.block_lines;
  const int64_t chunk = index / per_slice * plan.slice_chunks;
  return {index % per_slice / plan.blocks, line,
          std::min(plan.block_lines, plan.packed_lines - line), chunk,
          std::min(plan.slice_chunks, plan.chunks - chunk)};
}

/// The block that is likely to be packed after this one, if it is worth prefetching: that is when
/// multiplying is over too soon to drive it out of the cache again, or to make packing a small
/// part.
Window TaskRunner::next_block(const Window& block, int64_t index) const {
  const Blocking& plan = job_->plan;
  if (plan.ranges > 1 || plan.streamed_lines > 256) {
    return {};
  }
  const bool ends_slice = block.chunk + block.chunks == slice_end_;
  Window next = !ends_slice ? block : index + 1 < plan.tasks ? block_at(index + 1) : Window{};
  next.chunk += ends_slice ? 0 : block.chunks;
  next.chunks = std::min(plan.block_chunks, ends_slice ? next.chunks : slice_end_ - next.chunk);
  return next;
}

void TaskRunner::run(int64_t task) {
  const Blocking& plan = job_->plan;
  const int64_t index = task / plan.ranges;
  Window block = block_at(index);
  if (plan.sweeps) {
    sweep(index, block);
    return;
  }
  const int64_t first = task % plan.ranges * plan.range_lines;
  const int64_t lines = std::min(plan.range_lines, plan.streamed_lines - first);
  slice_start_ = block.chunk;
  slice_end_ = block.chunk + block.chunks;
  for (; block.chunk < slice_end_; block.chunk += plan.block_chunks) {
    block.chunks = std::min(plan.block_chunks, slice_end_ - block.chunk);
    if (index != packed_index_) {
      pack(block);
      packed_index_ = plan.has_whole_slice() ? index : -1;
    }
    coming_ = next_block(block, index);
    turn_ = 0;
    const Window range = {block.batch, first, lines, block.chunk, block.chunks};
    multiply_range(plan.spreads ? multiply_spread(range, block) : range, block, index);
  }
}

void TaskRunner::multiply_range(const Window& range, const Window& block, int64_t index) {
  const Blocking& plan = job_->plan;
  const bool writes_c = plan.slices == 1 && block.chunk + block.chunks == slice_end_;
  // Whole strips stay apart from the rest, since their sums may go straight to C. Lines that are
  // read across may share cells, so they stay in whole bands.
  const int64_t rest =
      job_->streamed.runs_across() ? 0 : range.lines % job_->choice.engine->strip_lines;
  const int64_t in_strips = range.lines - rest;
  Window band = range;
  for (int64_t line = 0; line < range.lines; line += band.lines) {
    band.line = range.line + line;
    band.lines = std::min(band_lines_, (line < in_strips ? in_strips : range.lines) - line);
    const Sums sums = plan.slices > 1 ? slice_sums(index, band.line)
                                      : place_sums(band, block, plan.has_whole_slice() ? 0 : line);
    written_band_ = writes_c || sums.in_c ? band : Window{};
    // A vector kernel lasts long enough to prefetch its own sums.
    if (writes_c && !sums.in_c && !uses_amx(*job_->choice.engine)) {
      output_prefetcher_ = RunPrefetcher(runs_of_c(band, block));
    }
    multiply_band(band, sums);
    if (writes_c && !sums.in_c) {
      write_band(band, block, sums);
    }
  }
}

/// Returns the lines that are left over.
Window TaskRunner::multiply_spread(const Window& range, const Window& block) {
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t gap = range.lines / strip_lines;
  for (int64_t strip = 0; strip < gap; strip += spread_strips) {
    const int64_t strips = std::min(spread_strips, gap - strip);
    multiply_band(
        {range.batch, range.line + strip, strips * strip_lines, range.chunk, range.chunks, gap},
        {sums_.data(), sums_stride_});
    for (int line = 0; line < strip_lines; ++line) {
      write_band({range.batch, range.line + strip + line * gap, strips}, block,
                 {sums_.data() + line * sums_stride_, strip_lines * sums_stride_});
    }
  }
  return {range.batch, range.line + gap * strip_lines, range.lines % strip_lines, range.chunk,
          range.chunks};
}

void TaskRunner::sweep(int64_t index, const Window& block) {
  const Engine& engine = *job_->choice.engine;
  Window strip = {block.batch, 0, job_->plan.streamed_lines};
  // A line of zeros after the strip yields the offsets.
  const int64_t lines = strip.lines + (engine.offsets_strip ? 1 : 0);
  std::fill_n(decoded_.data() + strip.lines * decoded_stride_, decoded_stride_, 0);
  const Sums sums = job_->plan.slices > 1 ? slice_sums(index, 0) : Sums{sums_.data(), sums_stride_};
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
    add_words<uint32_t, -1>(sums.data + strip.lines * sums.stride, block.lines,
                            sums.data + line * sums.stride);
  }
  if (job_->plan.slices == 1) {
    write_band(strip, block, sums);
  }
}

int64_t TaskRunner::slice_sums_words(const Job& job) {
  return job.plan.tasks / job.plan.ranges * slice_rows(job) * sums_stride(job);
}

int64_t TaskRunner::bands_of_c(const Job& job) {
  const Blocking& plan = job.plan;
  return plan.tasks / plan.ranges / plan.slices * ceil_div(plan.streamed_lines, added_lines(plan));
}

TaskRunner::Sums TaskRunner::slice_sums(int64_t index, int64_t line) const {
  return {job_->slice_sums->data() + (index * slice_rows(*job_) + line) * sums_stride_,
          sums_stride_};
}

void TaskRunner::add_slices(int64_t index) {
  const Blocking& plan = job_->plan;
  const int64_t height = added_lines(plan);
  const int64_t bands = ceil_div(plan.streamed_lines, height);
  const Window block = block_at(index / bands);
  const int64_t line = index % bands * height;
  const Window band = {block.batch, line, std::min(height, plan.streamed_lines - line)};
  const auto add_floats =
      job_->choice.engine->sum_words == 2 ? add_words<double> : add_words<float>;
  const auto add = job_->output.encoding->is_float ? add_floats : add_words<uint32_t>;
  const int64_t words = band.lines * sums_stride_;
  const int64_t slice_words = slice_sums_words(*job_) / plan.slices;
  const uint32_t* first = slice_sums(index / bands, line).data;
  std::copy_n(first, words, sums_.data());
  for (int64_t slice = 1; slice < plan.slices; ++slice) {
    add(first + slice * slice_words, words, sums_.data());
  }
  write_band(band, block, {sums_.data(), sums_stride_});
}

/// Nothing if C is contiguous in neither direction.
Runs TaskRunner::runs_of_c(const Window& band, const Window& block) const {
  const Output& c = job_->output;
  const int bytes = c.encoding->bits / 8;
  const uint8_t* corner = corner_of_c(band, block);
  if (c.col_stride == bytes) {
    return {corner, block.lines * bytes, c.row_stride, band.lines};
  }
  return {corner, band.lines * bytes, c.col_stride, c.row_stride == bytes ? block.lines : 0};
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
      block_.fills_whole_vectors(block)) {
    return {reinterpret_cast<uint32_t*>(corner_of_c(band, block)), c.row_stride / 4, true};
  }
  return {sums_.data() + scratch_row * sums_stride_, sums_stride_, false};
}

void TaskRunner::pack(const Window& block) {
  block_.pack(job_->packed, block);
  block_window_ = block;
  arranged_ = block_.arrange_for(job_->streamed, block);
  if (!job_->choice.engine->offsets_strip) {
    return;
  }
  std::fill_n(decoded_.data(), decoded_stride_, 0);
  for (int64_t chunk = 0; chunk < block.chunks; chunk += decoded_chunks) {
    Tile tile = {.strip = as_lines(decoded_.data(), 0),
                 .chunks = std::min(decoded_chunks, block.chunks - chunk),
                 .sums = offsets_.data(),
                 .sums_stride = sums_stride_,
                 .accumulates = block.chunk + chunk > slice_start_};
    multiply_panels(tile, chunk, nullptr);
  }
}

void TaskRunner::multiply_band(const Window& band, const Sums& sums) {
  const Window done = multiply_in_place(band, sums);
  // Lines that run along K are decoded a strip at a time, so that the next one can be prefetched.
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t at_once = job_->streamed.runs_across() ? band_lines_ : strip_lines;
  const int64_t first = done.chunks == band.chunks ? done.lines : 0;
  for (int64_t line = first; line < band.lines; line += at_once) {
    const int64_t skipped = line < done.lines ? done.chunks : 0;
    multiply_decoded({band.batch, band.line + (band.gap > 1 ? line / strip_lines : line),
                      std::min(at_once, band.lines - line), band.chunk + skipped,
                      band.chunks - skipped, band.gap},
                     band.chunk, {sums.data + line * sums.stride, sums.stride, sums.in_c});
  }
}

/// Multiplies the whole strips and chunks that a kernel can read where they lie, and returns them.
Window TaskRunner::multiply_in_place(const Window& band, const Sums& sums) {
  const Loader& loader = job_->streamed;
  const Engine& engine = *job_->choice.engine;
  const int strip_lines = engine.strip_lines;
  const int shape = block_.panels().back().shape;
  const bool one_panel = block_.panels().size() == 1;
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
               .accumulates = band.chunk > slice_start_,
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

/// Multiplies by way of the buffer of decoded words. The packed block starts at `first_chunk`.
void TaskRunner::multiply_decoded(const Window& strips, int64_t first_chunk, const Sums& sums) {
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
      Tile tile = {
          .strip = as_lines(decoded_.data() + line * decoded_stride_, decoded_stride_),
          .chunks = piece.chunks,
          .sums = sums.data + line * sums.stride,
          .sums_stride = sums.stride,
          .accumulates = chunk > slice_start_,
          .ahead = loader.later_strip(piece, job_->plan.has_whole_k(), block_.panels().size() == 1),
          .spare_bytes = loader.spare_bytes(piece),
          .spare_lines = line + strip_lines - piece.lines};
      multiply_panels(tile, chunk - first_chunk, nullptr);
    }
  }
}

/// Runs one strip past every panel, from the block's chunk `first_chunk` on. The tile is changed in
/// place, since copying it takes as long as a short kernel.
void TaskRunner::multiply_panels(Tile& tile, int64_t first_chunk, const TileKernel* fused) {
  const Engine& engine = *job_->choice.engine;
  const Window& block = block_window_;
  uint32_t* sums = tile.sums;
  const bool takes_offsets =
      sums != offsets_.data() && block.chunk + first_chunk + tile.chunks == slice_end_;
  // With vector kernels the first panel prefetches. AMX is through a panel before memory could
  // answer, so there each takes its share.
  const bool amx = uses_amx(engine);
  int64_t unasked = tile.ahead.lines;
  const int64_t share = amx ? ceil_div(unasked, std::ssize(block_.panels())) : 0;
  for (const PackedBlock::Panel& panel : block_.panels()) {
    const PanelShape& shape = engine.shapes[panel.shape];
    tile.panel = panel.words + first_chunk * engine.chunk_size * shape.lines;
    tile.sums = sums + panel.first_line * engine.sum_words;
    tile.offsets = takes_offsets ? offsets_.data() + panel.first_line : nullptr;
    if (amx) {
      tile.ahead.lines = std::min(share, unasked);
      unasked -= tile.ahead.lines;
      const int64_t lines = std::min<int64_t>(shape.lines, block.lines - panel.first_line);
      tile.output =
          written_band_.lines == 0
              ? Runs{}
              : runs_of_c(written_band_, {.line = block.line + panel.first_line, .lines = lines});
    } else if (tile.ahead.data == nullptr || panel.first_line > 0) {
      tile.ahead = coming_.lines > 0 ? job_->packed.share_of(coming_, turn_++) : Ahead{};
      if (tile.ahead.data == nullptr) {
        tile.ahead = {.data = tile.strip.data};
        coming_ = {};
      }
    }
    // A third more cache lines than the tile's sums fill, since runs of C are not aligned.
    output_prefetcher_.advance(shape.lines * engine.strip_lines / 12 + 1);
    (fused == nullptr ? shape.kernel : fused[panel.shape])(tile);
    tile.ahead.data += share * tile.ahead.stride;
  }
}

void TaskRunner::write_band(const Window& band, const Window& block, const Sums& sums) {
  if (job_->wide != nullptr) {
    job_->wide->write(band, block, sums.data, sums.stride);
    return;
  }
  const Movers& movers = *job_->choice.movers;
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
