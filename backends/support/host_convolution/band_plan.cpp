#include "backends/support/host_convolution/band_plan.h"

#include <algorithm>
#include <numeric>
#include <string_view>

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/host_gemm.h"
#include "harness/gemm/errors.h"

namespace gemmbench::host_gemm {
namespace {

// In words. A band's operand and sums share L2 with a block of a panel.
constexpr int64_t staged_budget = 64 << 10;
constexpr int64_t sums_budget = 32 << 10;
/// With fewer pixels in a band, fetching the filter (or its sums) costs as much as using it.
constexpr int64_t least_pixels = 160;
/// Lines on each side of the sums that one task of backward weights keeps.
constexpr int64_t block_lines = 256;
/// With channels last, narrow groups are staged this many channels at a time, in long runs.
constexpr int64_t lanewise_lines = 256;
/// Tasks for each thread, so that they finish together.
constexpr int64_t tasks_per_thread = 4;
constexpr double flops_per_thread = 1 << 20;
/// The tables hold 32-bit offsets.
constexpr double max_words = 1 << 28;

int64_t floor_div(int64_t a, int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}

/// A GEMM of the same types. It is too small for matrix units, which could not gather their strips.
Problem tiny_gemm(const Type& strip, const Type& panel, bool lanewise) {
  // Lanewise, a word must hold one element, since the next channel is in the next lane.
  const Type widest{info(strip.element).is_integer() ? Format::i32 : Format::f32};
  return {.m = 1, .n = 1, .k = 1, .a = {lanewise ? widest : strip}, .b = {panel}};
}

const GatherEngine* find_gather(const Engine& like, const Problem& gemm) {
  const std::string_view name = like.name;
  const auto is_signed = [&](const Operand& x) {
    return like.word == Word::i8 && x.type.element == Format::i8;
  };
  const int signs = (is_signed(gemm.a) ? 2 : 0) + (is_signed(gemm.b) ? 1 : 0);
  for (const GatherEngine* engine : {
#ifdef __x86_64__
           avx2_gathers, avx512_gathers, avx512_vnni_gathers, avx512_bf16_gathers,
#endif
           portable_gathers}) {
    for (; engine->name != nullptr; ++engine) {
      if (engine->name == name && engine->signs == signs) {
        return engine;
      }
    }
  }
  throw Unsupported(std::string(name) + " has no kernel for convolutions");
}

}  // namespace

Slide::Slide(const SpatialAxis& axis, Direction direction)
    : axis_(axis),
      is_backward_(direction == Direction::backward_data),
      low_(is_backward_ ? -floor_div(axis.reach() - 1 - axis.pad, axis.stride) : -axis.pad),
      span_(is_backward_ ? (axis.stride - 1 + axis.pad) / axis.stride - low_ + 1 : axis.reach()) {}

std::optional<int64_t> Slide::tap_offset(int64_t phase, int64_t tap) const {
  if (!is_backward_) {
    return tap * axis_.dilation;
  }
  const int64_t distance = phase + axis_.pad - tap * axis_.dilation;
  return distance % axis_.stride == 0 ? std::optional(distance / axis_.stride - low_)
                                      : std::nullopt;
}

std::array<int64_t, 2> Slide::taps_for(int64_t first, int64_t end) const {
  if (!is_sparse()) {
    return {0, axis_.filter};
  }
  const int64_t nearest = std::max<int64_t>(first - axis_.input_at(axis_.output() - 1, 0), 0);
  return {ceil_div(nearest, axis_.dilation),
          std::min(axis_.filter, (end - 1 + axis_.pad) / axis_.dilation + 1)};
}

Cut::Cut(int64_t whole, int64_t most, int64_t unit)
    : extent(whole),
      size(round_up(ceil_div(whole, ceil_div(whole, std::max(most / unit, int64_t{1}) * unit)),
                    unit)),
      parts(ceil_div(whole, size)) {}

BandPlan::BandPlan(const Problem& planned, int most_threads)
    : problem(planned),
      convolution(planned.convolution.value()),
      for_weights(convolution.direction == Direction::backward_weights),
      threads(static_cast<int>(
          std::clamp<double>(flops(planned) / flops_per_thread, 1, most_threads))) {
  if (const auto reason = host_gemm_refusal(problem)) {
    throw Unsupported(*reason);
  }
  choose_kernel();
  groups = lanewise ? 1 : convolution.groups;
  per_word = choice.engine->chunk_length / chunk_words;
  const int64_t lines = convolution.direction == Direction::backward_data
                            ? convolution.in_channels
                            : convolution.out_channels;
  const int64_t widest = lanewise ? (sliding_has_channels_last() ? lanewise_lines : gather->lanes)
                                  : int64_t{gather->lanes} * gather->max_vectors;
  panels = Cut(lines / groups, widest, gather->lanes);
  const int64_t sliding = tensor_of(convolution, sliding_role()).channels / convolution.groups;
  channels = Cut(sliding, for_weights ? block_lines : sliding);
  panel_sets = Cut(panels.parts, lanewise ? 1 : block_lines / panels.size);
  cut_bands();
  cut_tasks();

  double staged_words = static_cast<double>(images.size * (lanewise ? panels.size : channels.size));
  for (size_t axis = 0; axis < slides.size(); ++axis) {
    staged_words *= static_cast<double>(slides[axis].staged_count(pixels[axis].size));
  }
  const auto taps = static_cast<double>(convolution.filter().pixels());
  if (std::max(staged_words, taps * static_cast<double>(channels.size * panels.size)) > max_words) {
    throw Unsupported("the filter, or what it reaches, is too large for the tuned kernel");
  }
}

void BandPlan::choose_kernel() {
  const Type& strip = problem.operand(sliding_role()).type;
  const auto choose = [&] {
    const Problem gemm = tiny_gemm(strip, problem.operand(fixed_role()).type, lanewise);
    choice = choose_engine(gemm, Role::b);
    gather = find_gather(*choice.engine, gemm);
  };
  choose();
  // A wider group fills enough of a vector, or of a dot product, by itself. That is so sooner in
  // NCHW, where staging a group alone is cheap and staging lanes needs a transposition.
  const int words = choice.engine->chunk_length / chunk_words;
  const int64_t most = std::min(gather->lanes, (sliding_has_channels_last() ? 16 : 8) / words);
  const int64_t each = convolution.in_channels / convolution.groups;
  lanewise = convolution.groups > 1 && convolution.in_channels == convolution.out_channels &&
             most % each == 0;
  if (lanewise) {
    choose();
  }
}

/// A band is some whole images, or else whole layers, rows or part of a row.
void BandPlan::cut_bands() {
  const bool is_backward = convolution.direction == Direction::backward_data;
  const Tensor grid = is_backward ? convolution.input() : convolution.output();
  auto staged_per_pixel = static_cast<double>(
      lanewise ? panels.size : ceil_div(channels.size, for_weights ? 1 : per_word));
  for (size_t axis = 0; axis < slides.size(); ++axis) {
    slides[axis] = Slide(convolution.axes[axis], convolution.direction);
    staged_per_pixel *=
        static_cast<double>(slides[axis].advance()) / static_cast<double>(slides[axis].phases());
  }
  const int64_t held = panels.size * (for_weights ? panel_sets.size : 1);
  const int64_t shared_out =
      grid.outer * grid.pixels() / (threads * tasks_per_thread) * groups * panels.parts;
  const int64_t wanted =
      std::max(least_pixels, std::min({static_cast<int64_t>(staged_budget / staged_per_pixel),
                                       sums_budget * (for_weights ? 2 : 1) / held, shared_out}));
  // For backward weights a word holds several images, so they cost no more than one.
  const int64_t unit = for_weights ? per_word : 1;
  images = Cut(grid.outer, wanted / grid.pixels() * unit, unit);
  int64_t in_band = grid.pixels();
  for (size_t axis = 0; axis < pixels.size(); ++axis) {
    const int64_t extent = grid.extent[axis];
    const int64_t phases = std::min(slides[axis].phases(), extent);
    // A little too large is better than cut in two.
    const bool fits = slides[axis].is_sparse() || in_band <= wanted * (axis == 2 ? 4 : 2);
    in_band /= extent;
    pixels[axis] = fits ? Cut(extent, extent) : Cut(extent, wanted / in_band, phases);
    in_band *= pixels[axis].size;
  }
}

/// Where the filter has too few blocks for all threads, each block is summed in several parts.
void BandPlan::cut_tasks() {
  const int64_t blocks = groups * channels.parts * panel_sets.parts;
  const int64_t parts = std::min(threads / std::gcd<int64_t>(blocks, threads),
                                 ceil_div(threads * tasks_per_thread, blocks));
  band_sets = Cut(bands(), ceil_div(bands(), parts));
}

Box BandPlan::band(int64_t index) const {
  Box box{};
  for (int axis = 2; axis >= 0; index /= pixels[axis--].parts) {
    box.first[first_pixel_axis + axis] = pixels[axis].first(index % pixels[axis].parts);
    box.count[first_pixel_axis + axis] = pixels[axis].count(index % pixels[axis].parts);
  }
  box.first[outer_axis] = images.first(index);
  box.count[outer_axis] = images.count(index);
  return box;
}

Box BandPlan::staged(const Box& band) const {
  Box box = band;
  for (int axis = first_pixel_axis; axis < 5; ++axis) {
    box.first[axis] = slides[axis - first_pixel_axis].staged_first(band.first[axis]);
    box.count[axis] = slides[axis - first_pixel_axis].staged_count(band.count[axis]);
  }
  return box;
}

int BandPlan::fixed_line_axis() const {
  const bool of_outputs = convolution.direction == Direction::forward || (lanewise && !for_weights);
  return of_outputs ? outer_axis : channel_axis;
}

Stager BandPlan::make_sliding_stager() const {
  Axes capacity =
      staged({{}, {images.size, 0, pixels[0].size, pixels[1].size, pixels[2].size}}).count;
  capacity[channel_axis] = lanewise ? panels.size : channels.size;
  return {tensor_of(convolution, sliding_role()),
          problem.operand(sliding_role()).type.element,
          choice,
          for_weights ? outer_axis : channel_axis,
          capacity,
          lanewise ? std::optional(Stager::Panel{channel_axis, gather->lanes}) : std::nullopt};
}

Stager BandPlan::make_fixed_stager() const {
  const Tensor fixed = tensor_of(convolution, fixed_role());
  Axes capacity = {images.size, 0, pixels[0].size, pixels[1].size, pixels[2].size};
  if (!for_weights) {
    capacity = {channels.size, channels.size, fixed.extent[0], fixed.extent[1], fixed.extent[2]};
  }
  capacity[fixed_line_axis()] = panels.size;
  return {fixed,    problem.operand(fixed_role()).type.element,     choice, 1 - fixed_line_axis(),
          capacity, Stager::Panel{fixed_line_axis(), gather->lanes}};
}

}  // namespace gemmbench::host_gemm
