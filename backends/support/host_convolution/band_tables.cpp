#include "backends/support/host_convolution/band_tables.h"

#include <algorithm>

#include "backends/support/host_gemm/blocking.h"

namespace gemmbench::host_gemm {
namespace {

int64_t offset_of(const Position& at, const Axes& pitch) {
  return at[0] * pitch[2] + at[1] * pitch[3] + at[2] * pitch[4];
}

template <class Entry>
Entry entry(int64_t source, int64_t other) {
  return {static_cast<int32_t>(source), static_cast<int32_t>(other)};
}

}  // namespace

std::vector<BandTables::Place> BandTables::pixels_of(const Axes& band,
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
    pixels.push_back({offset_of(staged, sliding_pitch_), at});
  });
  return pixels;
}

std::vector<BandTables::Place> BandTables::taps_of(const Position& phase) const {
  std::vector<Place> taps;
  for_each_position(plan_->convolution.filter().extent, [&](const Position& tap) {
    const auto offset = [&](size_t axis) {
      return plan_->slides[axis].tap_offset(phase[axis], tap[axis]);
    };
    if (const auto z = offset(0), y = offset(1), x = offset(2); z && y && x) {
      taps.push_back({offset_of({*z, *y, *x}, sliding_pitch_), tap});
    }
  });
  return taps;
}

/// Lines are pixels, and steps are channels and taps, in the order of the panel.
GatherTables BandTables::image_tables(const Axes& band, const Position& phase) const {
  GatherTables tables;
  const Position extent = pixel_part(band);
  const std::vector<Place> pixels = pixels_of(band, phase);
  for (int64_t image = 0; image < band[outer_axis]; ++image) {
    for (const Place& pixel : pixels) {
      const int64_t row = image * extent[0] * extent[1] * extent[2] + index_of(pixel.at, extent);
      tables.lines.push_back(entry<GatherLine>(image * sliding_pitch_[outer_axis] + pixel.source,
                                               row * plan_->panels.size));
    }
  }
  const int64_t word_pitch = fixed_pitch_[1 - plan_->fixed_line_axis()];
  for (const Place& tap : taps_of(phase)) {
    for (int64_t word = 0; word < ceil_div(plan_->channels.size, plan_->per_word); ++word) {
      tables.steps.push_back(
          entry<GatherStep>(word * sliding_pitch_[channel_axis] + tap.source,
                            word * word_pitch + offset_of(tap.at, fixed_pitch_)));
    }
  }
  std::ranges::sort(tables.steps, {}, &GatherStep::panel);
  return tables;
}

/// Lines are channels and taps, in the order of the filter, and steps are images and pixels.
GatherTables BandTables::filter_tables(const Axes& band) const {
  GatherTables tables;
  const int64_t channels = band[channel_axis];
  for (const Place& tap : taps_of({})) {
    const int64_t index = index_of(tap.at, filter_.extent);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t row =
          filter_.channels_last ? index * channels + channel : channel * filter_.pixels() + index;
      tables.lines.push_back(entry<GatherLine>(channel * sliding_pitch_[channel_axis] + tap.source,
                                               row * plan_->panels.size));
    }
  }
  std::ranges::sort(tables.lines, {}, &GatherLine::source);
  const std::vector<Place> pixels = pixels_of(band, {});
  for (int64_t word = 0; word < ceil_div(band[outer_axis], plan_->per_word); ++word) {
    for (const Place& pixel : pixels) {
      tables.steps.push_back(
          entry<GatherStep>(word * sliding_pitch_[outer_axis] + pixel.source,
                            word * fixed_pitch_[outer_axis] + offset_of(pixel.at, fixed_pitch_)));
    }
  }
  return tables;
}

const std::vector<GatherTables>& BandTables::of_band(const Axes& band) {
  std::vector<GatherTables>& tables = tables_[band];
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

}  // namespace gemmbench::host_gemm
