#include "harness/gemm/convolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr auto short_names = std::to_array<std::string_view>({"fwd", "bwd", "wrw"});
constexpr auto long_names =
    std::to_array<std::string_view>({"forward", "backward_data", "backward_weights"});

void require_range(std::string_view what, int64_t value, int64_t least) {
  // Products of two sizes then fit 64 bits.
  constexpr int64_t most = INT32_MAX;
  if (value < least || value > most) {
    throw InputError(fmt::format("{} is {}; it must be from {} to {}", what, value, least, most));
  }
}

void validate_axis(const SpatialAxis& axis, std::string_view name) {
  require_range(fmt::format("the input's {}", name), axis.input, 1);
  require_range(fmt::format("the filter's {}", name), axis.filter, 1);
  require_range(fmt::format("the padding in {}", name), axis.pad, 0);
  require_range(fmt::format("the stride in {}", name), axis.stride, 1);
  require_range(fmt::format("the dilation in {}", name), axis.dilation, 1);
  if (axis.reach() > axis.input + 2 * axis.pad) {
    throw InputError(fmt::format(
        "the filter does not fit in {}: {} taps at dilation {} span {}, but the input has {}, with "
        "padding of {} on each side",
        name, axis.filter, axis.dilation, axis.reach(), axis.input, axis.pad));
  }
}

void validate_size(const Tensor& tensor, std::string_view name) {
  double elements = static_cast<double>(tensor.outer) * static_cast<double>(tensor.channels);
  for (const int64_t extent : tensor.extent) {
    elements *= static_cast<double>(extent);
  }
  if (elements > 0x1p54) {
    throw InputError(fmt::format("the {} would have more than 2^54 elements", name));
  }
}

}  // namespace

std::string_view to_string(Direction direction) {
  return short_names.at(static_cast<size_t>(direction));
}

Direction parse_direction(std::string_view name) {
  const std::string key = replace_all(to_lower(trim(name)), "-", "_");
  for (size_t i = 0; i < short_names.size(); ++i) {
    if (key == short_names[i] || key == long_names[i]) {
      return static_cast<Direction>(i);
    }
  }
  throw InputError(unknown_name("direction", name, {short_names.begin(), short_names.end()}));
}

Tensor Convolution::input() const {
  return {images, in_channels, {axes[0].input, axes[1].input, axes[2].input}, channels_last[0]};
}

Tensor Convolution::filter() const {
  return {out_channels,
          in_channels / groups,
          {axes[0].filter, axes[1].filter, axes[2].filter},
          channels_last[1]};
}

Tensor Convolution::output() const {
  return {images,
          out_channels,
          {axes[0].output(), axes[1].output(), axes[2].output()},
          channels_last[2]};
}

void validate(const Convolution& convolution) {
  if (convolution.rank != 3 && (convolution.rank != 2 || convolution.axes[0] != SpatialAxis{})) {
    throw InputError("a convolution has 2 or 3 spatial axes");
  }
  require_range("the number of images", convolution.images, 1);
  require_range("the number of groups", convolution.groups, 1);
  for (const auto& [channels, name] : {std::pair{convolution.in_channels, "input channels"},
                                       {convolution.out_channels, "output channels"}}) {
    require_range(fmt::format("the number of {}", name), channels, 1);
    if (channels % convolution.groups != 0) {
      throw InputError(
          fmt::format("{} {} do not divide into {} groups", channels, name, convolution.groups));
    }
  }
  validate_axis(convolution.axes[0], "depth");
  validate_axis(convolution.axes[1], "height");
  validate_axis(convolution.axes[2], "width");
  validate_size(convolution.input(), "input");
  validate_size(convolution.filter(), "filter");
  validate_size(convolution.output(), "output");
}

std::string axes_text(const Convolution& convolution, int64_t SpatialAxis::* member) {
  std::vector<int64_t> values;
  for (const SpatialAxis& axis : std::span(convolution.axes).last(convolution.rank)) {
    values.push_back(axis.*member);
  }
  return fmt::format("{}", fmt::join(values, "x"));
}

std::string to_string(const Convolution& convolution) {
  std::string text =
      fmt::format("{} {}x{}x{} * {}x{}", to_string(convolution.direction), convolution.images,
                  convolution.in_channels, axes_text(convolution, &SpatialAxis::input),
                  convolution.out_channels, axes_text(convolution, &SpatialAxis::filter));
  for (const auto& [name, member] : {std::pair{"pad", &SpatialAxis::pad},
                                     {"stride", &SpatialAxis::stride},
                                     {"dilation", &SpatialAxis::dilation}}) {
    if (std::ranges::count(convolution.axes, SpatialAxis{}.*member, member) < 3) {
      text += fmt::format(" {} {}", name, axes_text(convolution, member));
    }
  }
  return convolution.groups == 1 ? text : fmt::format("{} groups {}", text, convolution.groups);
}

std::string layout_of(const Convolution& convolution) {
  const auto name = [pixels = convolution.rank == 3 ? "dhw" : "hw"](bool channels_last) {
    return channels_last ? fmt::format("n{}c", pixels) : fmt::format("nc{}", pixels);
  };
  const auto [input, filter, output] = convolution.channels_last;
  return input == filter && filter == output
             ? name(input)
             : fmt::format("{}/{}/{}", name(input), name(filter), name(output));
}

std::array<bool, 3> parse_tensor_layouts(std::string_view text) {
  const std::vector<std::string> names = split(to_lower(text), '/');
  std::array<bool, 3> channels_last{};
  for (size_t i = 0; i < channels_last.size(); ++i) {
    const std::string name = names.size() == 1 || names.size() == 3 ? names[i % names.size()] : "";
    channels_last[i] = name == "nhwc" || name == "ndhwc";
    if (!channels_last[i] && name != "nchw" && name != "ncdhw") {
      throw InputError(
          fmt::format("the layout of a convolution is nchw, nhwc, ncdhw or ndhwc, or one each as "
                      "INPUT/FILTER/OUTPUT, not '{}'",
                      text));
    }
  }
  return channels_last;
}

}  // namespace gemmbench
