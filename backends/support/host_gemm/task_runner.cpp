#include "backends/support/host_gemm/task_runner.h"

#include <algorithm>
#include <numeric>

#include "backends/support/host_gemm/output_band.h"
#include "backends/support/unaligned.h"

namespace gemmbench::host_gemm {
namespace {

/// Spread strips go to C this many at a time: a whole vector of sums for each of their lines.
constexpr int64_t spread_strips = chunk_words;

int64_t sums_rows(const Job& job) {
  const Blocking& plan = job.plan;
  if (plan.spreads) {
    return spread_strips * job.choice.engine->strip_lines;
  }
  return plan.has_whole_slice() || plan.slices > 1 ? band_lines : plan.range_lines + band_lines;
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

template <class Value>
void add_words(const uint32_t* from, int64_t count, uint32_t* to) {
  constexpr int words = sizeof(Value) / 4;
#pragma omp simd
  for (int64_t i = 0; i < count; i += words) {
    store(to + i, load<Value>(to + i) + load<Value>(from + i));
  }
}

}  // namespace

TaskRunner::TaskRunner(const Job& job)
    : job_(&job),
      multiplier_(job),
      band_lines_(lines_in_band(job)),
      sums_stride_(job.sums_stride()),
      sums_(sums_rows(job) * sums_stride_) {}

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

/// The block that is likely to be packed next, if it is worth prefetching. With many streamed lines
/// it would leave the cache again before its turn, and packing is a small part of the work.
Window TaskRunner::next_block(const Window& block, const Window& slice, int64_t index) const {
  const Blocking& plan = job_->plan;
  if (plan.ranges > 1 || plan.streamed_lines > 256) {
    return {};
  }
  Window next = block;
  next.chunk += block.chunks;
  next.chunks = slice.chunk + slice.chunks - next.chunk;
  if (next.chunks == 0) {
    next = index + 1 < plan.tasks ? block_at(index + 1) : Window{};
  }
  next.chunks = std::min(next.chunks, plan.block_chunks);
  return next;
}

void TaskRunner::run(int64_t task) {
  const Blocking& plan = job_->plan;
  const int64_t index = task / plan.ranges;
  const Window slice = block_at(index);
  if (plan.sweeps) {
    sweep(slice, index);
    return;
  }
  const int64_t first = task % plan.ranges * plan.range_lines;
  const int64_t lines = std::min(plan.range_lines, plan.streamed_lines - first);
  const int64_t end = slice.chunk + slice.chunks;
  for (Window block = slice; block.chunk < end; block.chunk += plan.block_chunks) {
    block.chunks = std::min(plan.block_chunks, end - block.chunk);
    if (index != packed_index_) {
      multiplier_.pack(block, slice);
      packed_index_ = plan.has_whole_slice() ? index : -1;
    }
    multiplier_.expect_to_pack(next_block(block, slice, index));
    const Window range = {block.batch, first, lines, block.chunk, block.chunks};
    multiply_range(plan.spreads ? multiply_spread(range, block) : range, block, index);
  }
}

void TaskRunner::sweep(const Window& block, int64_t index) {
  if (job_->plan.slices > 1) {
    multiplier_.sweep(block, slice_sums(index, 0));
    return;
  }
  const Sums sums = {sums_.data(), sums_stride_};
  multiplier_.sweep(block, sums);
  write_band(*job_, {block.batch, 0, job_->plan.streamed_lines}, block, sums);
}

void TaskRunner::multiply_range(const Window& range, const Window& block, int64_t index) {
  const Blocking& plan = job_->plan;
  const bool writes_c = plan.slices == 1 && block.chunk + block.chunks == plan.chunks;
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
    multiplier_.multiply(band, sums, writes_c || sums.in_c);
    if (writes_c && !sums.in_c) {
      write_band(*job_, band, block, sums);
    }
  }
}

/// Returns the lines that are left over.
Window TaskRunner::multiply_spread(const Window& range, const Window& block) {
  const int strip_lines = job_->choice.engine->strip_lines;
  const int64_t gap = range.lines / strip_lines;
  for (int64_t strip = 0; strip < gap; strip += spread_strips) {
    const int64_t strips = std::min(spread_strips, gap - strip);
    multiplier_.multiply(
        {range.batch, range.line + strip, strips * strip_lines, range.chunk, range.chunks, gap},
        {sums_.data(), sums_stride_}, false);
    for (int line = 0; line < strip_lines; ++line) {
      write_band(*job_, {range.batch, range.line + strip + line * gap, strips}, block,
                 {sums_.data() + line * sums_stride_, strip_lines * sums_stride_});
    }
  }
  return {range.batch, range.line + gap * strip_lines, range.lines % strip_lines, range.chunk,
          range.chunks};
}

int64_t TaskRunner::slice_sums_words(const Job& job) {
  return job.plan.tasks / job.plan.ranges * slice_rows(job) * job.sums_stride();
}

int64_t TaskRunner::bands_of_c(const Job& job) {
  const Blocking& plan = job.plan;
  return plan.tasks / plan.ranges / plan.slices * ceil_div(plan.streamed_lines, added_lines(plan));
}

Sums TaskRunner::slice_sums(int64_t index, int64_t line) const {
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
  write_band(*job_, band, block, {sums_.data(), sums_stride_});
}

/// Sums build up in C itself where it needs no more than that, and all tiles fit inside it.
Sums TaskRunner::place_sums(const Window& band, const Window& block, int64_t scratch_row) const {
  const Engine& engine = *job_->choice.engine;
  const Output& c = job_->output;
  if (job_->c_takes_sums && band.lines % engine.strip_lines == 0 &&
      multiplier_.fills_whole_vectors()) {
    return {reinterpret_cast<uint32_t*>(corner_of_c(*job_, band, block)), c.row_stride / 4, true};
  }
  return {sums_.data() + scratch_row * sums_stride_, sums_stride_, false};
}

}  // namespace gemmbench::host_gemm
