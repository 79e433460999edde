#include "backends/support/host_convolution/band_tables.h"

#include <algorithm>
#include <utility>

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

std::vector<BandTables::Phase> BandTables::phases_of(const Axes& band) const {
  const Position extent = pixel_part(band);
  std::vector<Phase> phases{{{}, extent}};
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    const Slide& slide = plan_->slides[axis];
    const int64_t stretch = slide.is_sparse() ? slide.stretch() : extent[axis];
    for (Phase phase : std::exchange(phases, {})) {
      for (int64_t start = 0; start < extent[axis]; start += stretch) {
        phase.end[axis] = std::min(start + stretch, extent[axis]);
        const int64_t end = std::min(start + slide.phases(), phase.end[axis]);
        for (phase.first[axis] = start; phase.first[axis] < end; ++phase.first[axis]) {
          phases.push_back(phase);
        }
      }
    }
  }
  return phases;
}

std::vector<BandTables::Place> BandTables::pixels_of(const Phase& phase) const {
  Position counts{};
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    counts[axis] = ceil_div(phase.end[axis] - phase.first[axis], plan_->slides[axis].phases());
  }
  std::vector<Place> pixels;
  for_each_position(counts, [&](const Position& turn) {
    Position staged{};
    Position at{};
    for (size_t axis = 0; axis < at.size(); ++axis) {
      const Slide& slide = plan_->slides[axis];
      at[axis] = phase.first[axis] + turn[axis] * slide.phases();
      staged[axis] = at[axis] / slide.phases() * slide.advance();
    }
    pixels.push_back({offset_of(staged, sliding_pitch_), at});
  });
  return pixels;
}

std::vector<BandTables::Place> BandTables::taps_of(const Phase& phase) const {
  Position first{};
  Position counts{};
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    const auto [from, to] = plan_->slides[axis].taps_for(phase.first[axis], phase.end[axis]);
    first[axis] = from;
    counts[axis] = to - from;
  }
  std::vector<Place> taps;
  for_each_position(counts, [&](const Position& turn) {
    const Position tap = {first[0] + turn[0], first[1] + turn[1], first[2] + turn[2]};
    const auto offset = [&](size_t axis) {
      const Slide& slide = plan_->slides[axis];
      return slide.tap_offset(phase.first[axis] % slide.phases(), tap[axis]);
    };
    if (const auto z = offset(0), y = offset(1), x = offset(2); z && y && x) {
      taps.push_back({offset_of({*z, *y, *x}, sliding_pitch_), tap});
    }
  });
  return taps;
}

/// Lines are pixels, and steps are channels and taps, in the order of the panel or, lanewise, of
/// the band.
GatherTables BandTables::image_tables(const Axes& band, const Phase& phase) const {
  GatherTables tables;
  const Position extent = pixel_part(band);
  const std::vector<Place> pixels = pixels_of(phase);
  for (int64_t image = 0; image < band[outer_axis]; ++image) {
    for (const Place& pixel : pixels) {
      const int64_t row = image * extent[0] * extent[1] * extent[2] + index_of(pixel.at, extent);
      tables.lines.push_back(entry<GatherLine>(image * sliding_pitch_[outer_axis] + pixel.source,
                                               row * plan_->panels.size));
    }
  }
  const int64_t word_pitch = fixed_pitch_[1 - plan_->fixed_line_axis()];
  const int64_t words = plan_->lanewise ? 1 : ceil_div(plan_->channels.size, plan_->per_word);
  for (const Place& tap : taps_of(phase)) {
    for (int64_t word = 0; word < words; ++word) {
      tables.steps.push_back(
          entry<GatherStep>(word * sliding_pitch_[channel_axis] + tap.source,
                            word * word_pitch + offset_of(tap.at, fixed_pitch_)));
    }
  }
  std::ranges::sort(tables.steps, {}, plan_->lanewise ? &GatherStep::source : &GatherStep::panel);
  tables.row_lines = extent[2];
  return tables;
}

/// Lines are channels and taps, in the order of the filter, and steps are images and pixels.
GatherTables BandTables::filter_tables(const Axes& band) const {
  GatherTables tables;
  const Phase whole{{}, pixel_part(band)};
  const int64_t channels = band[channel_axis];
  for (const Place& tap : taps_of(whole)) {
    const int64_t index = index_of(tap.at, filter_.extent);
    for (int64_t channel = 0; channel < (plan_->lanewise ? 1 : channels); ++channel) {
      const int64_t row =
          filter_.channels_last ? index * channels + channel : channel * filter_.pixels() + index;
      tables.lines.push_back(entry<GatherLine>(channel * sliding_pitch_[channel_axis] + tap.source,
                                               row * plan_->panels.size));
    }
  }
  std::ranges::sort(tables.lines, {}, &GatherLine::source);
  const std::vector<Place> pixels = pixels_of(whole);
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
    for (const Phase& phase : phases_of(band)) {
      tables.push_back(plan_->for_weights ? filter_tables(band) : image_tables(band, phase));
    }
  }
  return tables;
}

}  // namespace gemmbench::host_gemm
