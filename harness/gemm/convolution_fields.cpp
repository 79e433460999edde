#include "harness/gemm/convolution_fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr std::array<std::pair<const char*, int64_t SpatialAxis::*>, 3> optional_axis_columns = {{
    {"conv_pad", &SpatialAxis::pad},
    {"conv_stride", &SpatialAxis::stride},
    {"conv_dilation", &SpatialAxis::dilation},
}};

std::string_view text_of(const Fields& fields, std::string_view key, std::string_view otherwise) {
  const auto found = fields.find(key);
  return found == fields.end() || trim(found->second).empty() ? otherwise : trim(found->second);
}

/// The numbers in "4x3x3"; none if the key is absent.
std::vector<int64_t> sizes_of(const Fields& fields, std::string_view key) {
  std::vector<int64_t> sizes;
  if (const std::string_view text = text_of(fields, key, ""); !text.empty()) {
    for (const std::string& size : split(to_lower(text), 'x')) {
      sizes.push_back(parse_integer(size, key));
    }
  }
  return sizes;
}

/// The last values go to the axes in use.
void set_axes(Convolution& convolution, int64_t SpatialAxis::* member,
              const std::vector<int64_t>& values) {
  for (int i = 1; i <= convolution.rank; ++i) {
    convolution.axes[3 - i].*member = values[values.size() - i];
  }
}

}  // namespace

bool describes_convolution(const Fields& fields) {
  return std::ranges::any_of(convolution_columns,
                             [&](const char* key) { return !text_of(fields, key, "").empty(); });
}

Convolution parse_convolution(const Fields& fields) {
  const std::vector<int64_t> input = sizes_of(fields, "conv_input");
  const std::vector<int64_t> filter = sizes_of(fields, "conv_filter");
  if (input.size() != 4 && input.size() != 5) {
    throw InputError(fmt::format("conv_input must be NxCxHxW or NxCxDxHxW, not '{}'",
                                 text_of(fields, "conv_input", "")));
  }
  if (filter.size() != input.size() - 1) {
    throw InputError(fmt::format("conv_filter must be {}, with K output channels, not '{}'",
                                 input.size() == 4 ? "KxYxX" : "KxZxYxX",
                                 text_of(fields, "conv_filter", "")));
  }
  Convolution convolution{
      .direction = parse_direction(text_of(fields, "conv", "fwd")),
      .rank = static_cast<int>(input.size()) - 2,
      .images = input[0],
      .in_channels = input[1],
      .out_channels = filter[0],
      .groups = parse_integer(text_of(fields, "conv_groups", "1"), "conv_groups"),
      .channels_last = parse_tensor_layouts(text_of(fields, "layout", "nchw"))};
  set_axes(convolution, &SpatialAxis::input, input);
  set_axes(convolution, &SpatialAxis::filter, filter);
  for (const auto& [key, member] : optional_axis_columns) {
    std::vector<int64_t> values = sizes_of(fields, key);
    if (values.size() <= 1) {
      values = std::vector(convolution.rank, values.empty() ? SpatialAxis{}.*member : values[0]);
    }
    if (std::ssize(values) != convolution.rank) {
      throw InputError(fmt::format("{} must have one value, or one for each of {} axes, not '{}'",
                                   key, convolution.rank, text_of(fields, key, "")));
    }
    set_axes(convolution, member, values);
  }
  return convolution;
}

Fields to_fields(const Convolution& convolution) {
  Fields fields = {
      {"conv", std::string(to_string(convolution.direction))},
      {"conv_input", fmt::format("{}x{}x{}", convolution.images, convolution.in_channels,
                                 axes_text(convolution, &SpatialAxis::input))},
      {"conv_filter", fmt::format("{}x{}", convolution.out_channels,
                                  axes_text(convolution, &SpatialAxis::filter))},
      {"layout", layout_of(convolution)},
  };
  for (const auto& [key, member] : optional_axis_columns) {
    if (std::ranges::count(convolution.axes, SpatialAxis{}.*member, member) < 3) {
      fields[key] = axes_text(convolution, member);
    }
  }
  if (convolution.groups != 1) {
    fields["conv_groups"] = std::to_string(convolution.groups);
  }
  return fields;
}

}  // namespace gemmbench
