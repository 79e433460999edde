#include "backends/support/host_convolution/band_runner.h"

#include <algorithm>
#include <utility>

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/value_tables.h"

namespace gemmbench::host_gemm {
namespace {

/// Every strip of a band passes this many words of a panel before the next are fetched.
constexpr int64_t panel_block_words = 32 << 10;
/// Sums are turned this many rows at a time.
constexpr int64_t turned_rows = 256;

/// Turning reads whole squares of sums.
int64_t sums_words(int64_t rows, int64_t width) {
  return (rows + chunk_words) * width;
}

int64_t panel_sums_words(const BandPlan& plan) {
  return sums_words(plan.channels.size * plan.convolution.filter().pixels(), plan.panels.size);
}

int64_t band_sums_words(const BandPlan& plan) {
  const auto& [depth, height, width] = plan.pixels;
  return sums_words(plan.images.size * depth.size * height.size * width.size, plan.panels.size);
}

/// Lanes past the last line are never written by the stager, and must not be slow subnormals.
WordBuffer zeroed(int64_t words) {
  WordBuffer buffer(words);
  std::fill_n(buffer.data(), words, 0);
  return buffer;
}

GatherKernel kernel_for(const BandPlan& plan, const GatherTables& tables, int64_t vectors) {
  const GatherEngine& engine = *plan.gather;
  if (!plan.lanewise) {
    return engine.by_vectors[vectors - 1];
  }
  if (plan.for_weights) {
    return engine.lanewise_weights;
  }
  const SpatialAxis& width = plan.convolution.axes[2];
  const bool slides = plan.channels.size == 1 && tables.row_lines >= window_lines &&
                      width.stride == 1 && width.dilation == 1 && !plan.slides[2].is_sparse() &&
                      (width.filter == 3 || width.filter == 5 || width.filter == 7);
  return slides ? engine.by_window[width.filter / 2 - 1] : engine.lanewise;
}

}  // namespace

BandRunner::BandRunner(const BandPlan& plan)
    : plan_(&plan),
      result_(tensor_of(plan.convolution, Role::c)),
      encoding_(encoding_of(plan.problem.c.type.element)),
      sliding_(plan.make_sliding_stager()),
      fixed_(plan.make_fixed_stager()),
      tables_(plan, sliding_.pitch(), fixed_.pitch()),
      staged_(zeroed(sliding_.words())),
      scratch_(zeroed(plan.for_weights ? fixed_.words() : band_sums_words(plan))),
      turned_(plan.panels.size * turned_rows),
      partner_pitch_(plan.for_weights ? result_.channel_stride() * plan.panels.size
                                      : fixed_.pitch()[channel_axis]) {}

void BandRunner::bind(const Addresses& addresses) {
  addresses_ = addresses;
  staged_box_.reset();
}

int64_t BandRunner::first_line(int64_t panel) const {
  const Cut& panels = plan_->panels;
  return panel / panels.parts * panels.extent + panels.first(panel % panels.parts);
}

Box BandRunner::with_lines(Box band, int64_t panel) const {
  band.first[channel_axis] = first_line(panel);
  band.count[channel_axis] = plan_->panels.count(panel % plan_->panels.parts);
  return band;
}

Box BandRunner::sliding_box(const Box& band, int64_t panel, int64_t channel_part) const {
  const BandPlan& plan = *plan_;
  const Cut& cut = plan.lanewise ? plan.panels : plan.channels;
  const int64_t part = plan.lanewise ? panel : channel_part;
  Box box = plan.staged(band);
  box.first[channel_axis] = panel / plan.panels.parts * cut.extent + cut.first(part);
  box.count[channel_axis] = cut.count(part);
  return box;
}

void BandRunner::stage_sliding(const Box& box) {
  if (box != staged_box_) {
    const auto* tensor =
        static_cast<std::byte*>(addresses_[static_cast<Slot>(plan_->sliding_role())]);
    sliding_.stage(tensor, box, staged_.data());
    staged_box_ = box;
  }
}

/// The memory of a box in its first image, if that is made of equal runs of its pixels.
Upcoming BandRunner::region(Role role, const Box& box) const {
  const Tensor tensor = tensor_of(plan_->convolution, role);
  const int64_t bytes = info(plan_->problem.operand(role).type.element).cell_bytes();
  const int64_t pixels = box.count[2] * box.count[3] * box.count[4];
  const int64_t channels = box.count[channel_axis];
  const int64_t start = box.first[outer_axis] * tensor.outer_stride() +
                        box.first[channel_axis] * tensor.channel_stride() +
                        index_of(pixel_part(box.first), tensor.extent) * tensor.pixel_stride();
  const std::byte* data =
      static_cast<std::byte*>(addresses_[static_cast<Slot>(role)]) + start * bytes;
  return tensor.channels_last ? Upcoming{data, channels * bytes, pixels, tensor.channels * bytes}
                              : Upcoming{data, pixels * bytes, channels, tensor.pixels() * bytes};
}

/// The same for the rows of the sliding operand that a later box needs.
Upcoming BandRunner::unless_staged(Box box) const {
  if (box == staged_box_) {
    return {};
  }
  const Tensor tensor = tensor_of(plan_->convolution, plan_->sliding_role());
  for (int axis = first_pixel_axis; axis < 5; ++axis) {
    const int64_t extent = tensor.extent[axis - first_pixel_axis];
    box.first[axis] = std::clamp<int64_t>(box.first[axis], 0, extent - 1);
    box.count[axis] = std::min(box.count[axis], extent - box.first[axis]);
  }
  return region(plan_->sliding_role(), box);
}

void BandRunner::multiply(const GatherTables& tables, int64_t panel, const uint32_t* words,
                          uint32_t* sums, bool accumulates,
                          std::array<Upcoming, 2> upcoming) const {
  const BandPlan& plan = *plan_;
  const int64_t vectors =
      ceil_div(plan.panels.count(panel % plan.panels.parts), plan.gather->lanes);
  const GatherKernel kernel = kernel_for(plan, tables, vectors);
  const int64_t steps = std::ssize(tables.steps);
  // A phase that meets no tap still has zeros to write.
  const Cut blocks =
      steps == 0 ? Cut() : Cut(steps, plan.lanewise ? steps : panel_block_words / plan.panels.size);
  for (int64_t block = 0; block < blocks.parts; ++block) {
    kernel({.source = staged_.data(),
            .panel = words,
            .sums = sums,
            .lines = tables.lines.data(),
            .line_count = std::ssize(tables.lines),
            .steps = tables.steps.data() + blocks.first(block),
            .step_count = steps == 0 ? 0 : blocks.count(block),
            .accumulates = accumulates || block > 0,
            .upcoming = {upcoming[0], upcoming[1]},
            .vectors = vectors,
            .group_channels = plan.channels.size,
            .partner_pitch = partner_pitch_,
            .row_lines = tables.row_lines});
    upcoming = {};
  }
}

/// Writes rows of a panel's sums to C from element `start` on. One of the two strides is 1.
void BandRunner::store(const uint32_t* sums, int64_t rows, int64_t row_stride, int64_t panel,
                       int64_t line_stride, int64_t start) {
  const Movers& movers = *plan_->choice.movers;
  const int64_t bytes = encoding_.bits / 8;
  const int64_t width = plan_->panels.size;
  const int64_t lines = plan_->panels.count(panel % plan_->panels.parts);
  Output to{.encoding = &encoding_,
            .data = static_cast<uint8_t*>(addresses_[Slot::c]) +
                    (start + first_line(panel) * line_stride) * bytes,
            .row_stride = (line_stride == 1 ? row_stride : line_stride) * bytes,
            .col_stride = bytes};
  if (line_stride == 1) {
    movers.store(to, sums, width, rows, lines);
    return;
  }
  for (int64_t row = 0; row < rows; row += turned_rows, to.data += turned_rows * bytes) {
    const int64_t count = std::min(turned_rows, rows - row);
    movers.transpose(sums + row * width, width, count, lines, 1, turned_.data(), turned_rows);
    movers.store(to, turned_.data(), turned_rows, lines, count);
  }
}

/// A panel of the filter, or of its sums, has a row for each input channel of a group, and a lane
/// for each output channel. A lanewise kernel has a row for each r, and a lane for each channel of
/// the sliding operand. This turns the filter into that order, and the sums out of it.
void BandRunner::regroup(uint32_t* words, int64_t panel) const {
  const BandPlan& plan = *plan_;
  const int64_t side = plan.channels.size;
  if (!plan.lanewise || side == 1) {
    return;
  }
  const bool is_backward = plan.convolution.direction == Direction::backward_data;
  const int64_t tap_pitch =
      partner_pitch_ == plan.panels.size ? side * plan.panels.size : plan.panels.size;
  std::array<uint32_t, chunk_words * chunk_words> old{};
  for (int64_t tap = 0; tap < plan.convolution.filter().pixels(); ++tap) {
    for (int64_t lane = 0; lane < plan.panels.count(panel); lane += side) {
      uint32_t* square = words + tap * tap_pitch + lane;
      for (int64_t row = 0; row < side; ++row) {
        std::copy_n(square + row * partner_pitch_, side, &old[row * side]);
      }
      for (int64_t row = 0; row < side; ++row) {
        for (int64_t i = 0; i < side; ++i) {
          const int64_t from = plan.for_weights
                                   ? (row ^ i) * side + row
                                   : (is_backward ? (row ^ i) * side + i : i * side + (row ^ i));
          square[row * partner_pitch_ + i] = old[from];
        }
      }
    }
  }
}

void BandRunner::pack_filter(int64_t panel, uint32_t* to) {
  const BandPlan& plan = *plan_;
  const Tensor filter = plan.convolution.filter();
  const int64_t part = panel % plan.panels.parts;
  Box box{.count = {plan.channels.size, plan.channels.size, filter.extent[0], filter.extent[1],
                    filter.extent[2]}};
  box.first[outer_axis] = panel / plan.panels.parts * (filter.outer / plan.groups);
  box.first[plan.fixed_line_axis()] += plan.panels.first(part);
  box.count[plan.fixed_line_axis()] = plan.panels.count(part);
  fixed_.stage(static_cast<std::byte*>(addresses_[Slot::b]), box, to);
  regroup(to, panel);
}

void BandRunner::convolve_band(int64_t index, int64_t panel, const uint32_t* words) {
  const Box band = plan_->band(index);
  stage_sliding(sliding_box(band, panel, 0));
  const int64_t next_panel = (panel + 1) % (plan_->groups * plan_->panels.parts);
  const Box next_band = next_panel > 0 ? band : plan_->band((index + 1) % plan_->bands());
  std::array upcoming = {region(Role::c, with_lines(band, panel)),
                         unless_staged(sliding_box(next_band, next_panel, 0))};
  for (const GatherTables& tables : tables_.of_band(band.count)) {
    multiply(tables, panel, words, scratch_.data(), false, std::exchange(upcoming, {}));
  }
  // The band's pixels are neighbours in C up to the first axis that it does not fill.
  Position runs = pixel_part(band.count);
  int64_t length = 1;
  for (bool fills = true; const int axis : {2, 1, 0}) {
    if (fills) {
      fills = runs[axis] == result_.extent[axis];
      length *= std::exchange(runs[axis], 1);
    }
  }
  const uint32_t* sums = scratch_.data();
  for (int64_t image = 0; image < band.count[outer_axis]; ++image) {
    for_each_position(runs, [&](const Position& run) {
      const int64_t pixel =
          index_of(pixel_part(band.first), result_.extent) + index_of(run, result_.extent);
      store(sums, length, result_.pixel_stride(), panel, result_.channel_stride(),
            (band.first[outer_axis] + image) * result_.outer_stride() +
                pixel * result_.pixel_stride());
      sums += length * plan_->panels.size;
    });
  }
}

int64_t BandRunner::block_words(const BandPlan& plan) {
  return plan.panel_sets.size * panel_sums_words(plan);
}

BandRunner::Block BandRunner::block_at(int64_t index) const {
  const BandPlan& plan = *plan_;
  const int64_t set = index % plan.panel_sets.parts;
  const int64_t group = index / plan.panel_sets.parts / plan.channels.parts;
  return {group, index / plan.panel_sets.parts % plan.channels.parts,
          group * plan.panels.parts + plan.panel_sets.first(set), plan.panel_sets.count(set)};
}

void BandRunner::sum_block(int64_t index, int64_t band_set, uint32_t* sums) {
  const BandPlan& plan = *plan_;
  const Block block = block_at(index);
  for (int64_t i = 0; i < plan.band_sets.count(band_set); ++i) {
    Box band = plan.band(plan.band_sets.first(band_set) + i);
    const Box next_band = plan.band((plan.band_sets.first(band_set) + i + 1) % plan.bands());
    stage_sliding(sliding_box(band, block.first_panel, block.channel_part));
    band.count[channel_axis] = plan.channels.count(block.channel_part);
    const GatherTables& tables = tables_.of_band(band.count).front();
    for (int64_t j = 0; j < block.panels; ++j) {
      const int64_t panel = block.first_panel + j;
      fixed_.stage(static_cast<std::byte*>(addresses_[Slot::a]), with_lines(band, panel),
                   scratch_.data());
      const bool is_last = j + 1 == block.panels;
      const Box next =
          is_last ? with_lines(next_band, block.first_panel) : with_lines(band, panel + 1);
      const Box next_sliding = sliding_box(is_last ? next_band : band, panel, block.channel_part);
      multiply(tables, panel, scratch_.data(), sums + j * panel_sums_words(plan), i > 0,
               {region(Role::a, next), unless_staged(next_sliding)});
    }
  }
}

void BandRunner::store_block(int64_t index, uint32_t* sums) {
  const BandPlan& plan = *plan_;
  const Block block = block_at(index);
  const int64_t channels = plan.channels.count(block.channel_part);
  const int64_t start = plan.channels.first(block.channel_part) * result_.channel_stride();
  // With channels last, a part of them is a run for each tap.
  const int64_t runs = result_.channels_last && plan.channels.parts > 1 ? result_.pixels() : 1;
  const int64_t rows = channels * result_.pixels() / runs;
  for (int64_t j = 0; j < block.panels; ++j) {
    regroup(sums + j * panel_sums_words(plan), block.first_panel + j);
    for (int64_t run = 0; run < runs; ++run) {
      store(sums + j * panel_sums_words(plan) + run * rows * plan.panels.size, rows, 1,
            block.first_panel + j, result_.outer_stride(), start + run * result_.channels);
    }
  }
}

}  // namespace gemmbench::host_gemm
