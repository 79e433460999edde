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

using Position = std::array<int64_t, 3>;

template <class Visit>
void for_each_position(const Position& extent, const Visit& visit) {
  for (int64_t z = 0; z < extent[0]; ++z) {
    for (int64_t y = 0; y < extent[1]; ++y) {
      for (int64_t x = 0; x < extent[2]; ++x) {
        visit(Position{z, y, x});
      }
    }
  }
}

Position pixel_part(const Axes& axes) {
  return {axes[2], axes[3], axes[4]};
}

int64_t offset_of(const Position& at, const Axes& pitch) {
  return at[0] * pitch[2] + at[1] * pitch[3] + at[2] * pitch[4];
}

int64_t index_of(const Position& at, const Position& extent) {
  return (at[0] * extent[1] + at[1]) * extent[2] + at[2];
}

template <class Entry>
Entry entry(int64_t source, int64_t other) {
  return {static_cast<int32_t>(source), static_cast<int32_t>(other)};
}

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

}  // namespace

BandRunner::BandRunner(const BandPlan& plan)
    : plan_(&plan),
      result_(tensor_of(plan.convolution, Role::c)),
      encoding_(encoding_of(plan.problem.c.type.element)),
      sliding_(plan.make_sliding_stager()),
      fixed_(plan.make_fixed_stager()),
      staged_(zeroed(sliding_.words())),
      scratch_(zeroed(plan.for_weights ? fixed_.words() : band_sums_words(plan))),
      turned_(plan.panels.size * turned_rows) {}

void BandRunner::bind(const Addresses& addresses) {
  addresses_ = addresses;
  staged_box_.reset();
}

int64_t BandRunner::first_line(int64_t panel) const {
  const Cut& panels = plan_->panels;
  return panel / panels.parts * panels.extent + panels.first(panel % panels.parts);
}

void BandRunner::stage_sliding(const Box& band, int64_t panel, int64_t channel_part) {
  const BandPlan& plan = *plan_;
  const Cut& cut = plan.lanewise ? plan.panels : plan.channels;
  const int64_t part = plan.lanewise ? panel : channel_part;
  Box box = plan.staged(band);
  box.first[channel_axis] = panel / plan.panels.parts * cut.extent + cut.first(part);
  box.count[channel_axis] = cut.count(part);
  if (box != staged_box_) {
    const auto* tensor =
        static_cast<std::byte*>(addresses_[static_cast<Slot>(plan.sliding_role())]);
    sliding_.stage(tensor, box, staged_.data());
    staged_box_ = box;
  }
}

std::vector<BandRunner::Place> BandRunner::pixels_of(const Axes& band,
                                                     const Position& phase) const {
  Position counts{};
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    counts[axis] =
        ceil_div(band[first_pixel_axis + axis] - phase[axis], plan_->slides[axis].phases());
  }
  std::vector<Place> pixels;
  for_each_position(counts, [&](const Position& turn) {
    Position staged{};
    Position at{};
    for (size_t axis = 0; axis < at.size(); ++axis) {
      staged[axis] = turn[axis] * plan_->slides[axis].advance();
      at[axis] = phase[axis] + turn[axis] * plan_->slides[axis].phases();
    }
    pixels.push_back({offset_of(staged, sliding_.pitch()), at});
  });
  return pixels;
}

std::vector<BandRunner::Place> BandRunner::taps_of(const Position& phase) const {
  std::vector<Place> taps;
  for_each_position(plan_->convolution.filter().extent, [&](const Position& tap) {
    const auto offset = [&](size_t axis) {
      return plan_->slides[axis].tap_offset(phase[axis], tap[axis]);
    };
    if (const auto z = offset(0), y = offset(1), x = offset(2); z && y && x) {
      taps.push_back({offset_of({*z, *y, *x}, sliding_.pitch()), tap});
    }
  });
  return taps;
}

/// Lines are pixels, and steps are channels and taps, in the order of the panel.
BandRunner::Tables BandRunner::image_tables(const Axes& band, const Position& phase) const {
  Tables tables;
  const Position extent = pixel_part(band);
  const std::vector<Place> pixels = pixels_of(band, phase);
  for (int64_t image = 0; image < band[outer_axis]; ++image) {
    for (const Place& pixel : pixels) {
      const int64_t row = image * extent[0] * extent[1] * extent[2] + index_of(pixel.at, extent);
      tables.lines.push_back(entry<GatherLine>(image * sliding_.pitch()[outer_axis] + pixel.source,
                                               row * plan_->panels.size));
    }
  }
  const int64_t word_pitch = fixed_.pitch()[1 - plan_->fixed_line_axis()];
  for (const Place& tap : taps_of(phase)) {
    for (int64_t word = 0; word < ceil_div(plan_->channels.size, plan_->per_word); ++word) {
      tables.steps.push_back(
          entry<GatherStep>(word * sliding_.pitch()[channel_axis] + tap.source,
                            word * word_pitch + offset_of(tap.at, fixed_.pitch())));
    }
  }
  std::ranges::sort(tables.steps, {}, &GatherStep::panel);
  return tables;
}

/// Lines are channels and taps, in the order of the filter, and steps are images and pixels.
BandRunner::Tables BandRunner::filter_tables(const Axes& band) const {
  Tables tables;
  const int64_t channels = band[channel_axis];
  for (const Place& tap : taps_of({})) {
    const int64_t index = index_of(tap.at, result_.extent);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t row =
          result_.channels_last ? index * channels + channel : channel * result_.pixels() + index;
      tables.lines.push_back(entry<GatherLine>(
          channel * sliding_.pitch()[channel_axis] + tap.source, row * plan_->panels.size));
    }
  }
  std::ranges::sort(tables.lines, {}, &GatherLine::source);
  const std::vector<Place> pixels = pixels_of(band, {});
  for (int64_t word = 0; word < ceil_div(band[outer_axis], plan_->per_word); ++word) {
    for (const Place& pixel : pixels) {
      tables.steps.push_back(entry<GatherStep>(
          word * sliding_.pitch()[outer_axis] + pixel.source,
          word * fixed_.pitch()[outer_axis] + offset_of(pixel.at, fixed_.pitch())));
    }
  }
  return tables;
}

const std::vector<BandRunner::Tables>& BandRunner::tables_for(const Axes& band) {
  std::vector<Tables>& tables = tables_[band];
  if (tables.empty()) {
    Position phases = pixel_part(band);
    for (size_t axis = 0; axis < phases.size(); ++axis) {
      phases[axis] = std::min(phases[axis], plan_->slides[axis].phases());
    }
    for_each_position(phases, [&](const Position& phase) {
      tables.push_back(plan_->for_weights ? filter_tables(band) : image_tables(band, phase));
    });
  }
  return tables;
}

void BandRunner::multiply(const Tables& tables, int64_t panel, const uint32_t* words,
                          uint32_t* sums, bool accumulates) const {
  const BandPlan& plan = *plan_;
  const int64_t vectors =
      ceil_div(plan.panels.count(panel % plan.panels.parts), plan.gather->lanes);
  const GatherKernel kernel =
      plan.lanewise ? plan.gather->lanewise : plan.gather->by_vectors[vectors - 1];
  // A phase that meets no tap still has zeros to write.
  const Cut blocks = tables.steps.empty()
                         ? Cut()
                         : Cut(std::ssize(tables.steps), panel_block_words / plan.panels.size);
  for (int64_t block = 0; block < blocks.parts; ++block) {
    kernel({.source = staged_.data(),
            .panel = words,
            .sums = sums,
            .lines = tables.lines.data(),
            .line_count = std::ssize(tables.lines),
            .steps = tables.steps.data() + blocks.first(block),
            .step_count = tables.steps.empty() ? 0 : blocks.count(block),
            .accumulates = accumulates || block > 0});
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
            .takes_sums_as_they_are = bytes == 4,
            .alpha = 1,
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

void BandRunner::pack_filter(int64_t panel, uint32_t* to) {
  const BandPlan& plan = *plan_;
  const Tensor filter = plan.convolution.filter();
  const int64_t part = panel % plan.panels.parts;
  Box box{.count = {plan.channels.size, plan.channels.size, filter.extent[0], filter.extent[1],
                    filter.extent[2]}};
  box.first[outer_axis] = panel / plan.panels.parts * (filter.outer / plan.groups);
  box.first[plan.fixed_line_axis()] += plan.panels.first(part);
  box.count[plan.fixed_line_axis()] = plan.panels.count(part);
  fixed_.stage(static_cast<std::byte*>(addresses_[Slot::b]), box, to + panel * fixed_.words());
}

void BandRunner::convolve_band(int64_t index, int64_t panel, const uint32_t* packed_filter) {
  const Box band = plan_->band(index);
  stage_sliding(band, panel, 0);
  for (const Tables& tables : tables_for(band.count)) {
    multiply(tables, panel, packed_filter + panel * fixed_.words(), scratch_.data(), false);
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
    stage_sliding(band, block.first_panel, block.channel_part);
    band.count[channel_axis] = plan.channels.count(block.channel_part);
    const Tables& tables = tables_for(band.count).front();
    for (int64_t j = 0; j < block.panels; ++j) {
      const int64_t panel = block.first_panel + j;
      band.first[channel_axis] = first_line(panel);
      band.count[channel_axis] = plan.panels.count(panel % plan.panels.parts);
      fixed_.stage(static_cast<std::byte*>(addresses_[Slot::a]), band, scratch_.data());
      multiply(tables, panel, scratch_.data(), sums + j * panel_sums_words(plan), i > 0);
    }
  }
}

void BandRunner::store_block(int64_t index, const uint32_t* sums) {
  const BandPlan& plan = *plan_;
  const Block block = block_at(index);
  const int64_t channels = plan.channels.count(block.channel_part);
  const int64_t start = plan.channels.first(block.channel_part) * result_.channel_stride();
  // With channels last, a part of them is a run for each tap.
  const int64_t runs = result_.channels_last && plan.channels.parts > 1 ? result_.pixels() : 1;
  const int64_t rows = channels * result_.pixels() / runs;
  for (int64_t j = 0; j < block.panels; ++j) {
    for (int64_t run = 0; run < runs; ++run) {
      store(sums + j * panel_sums_words(plan) + run * rows * plan.panels.size, rows, 1,
            block.first_panel + j, result_.outer_stride(), start + run * result_.channels);
    }
  }
}

}  // namespace gemmbench::host_gemm
