#include "harness/check/convolution/geometry_faults.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/check/convolution/sampled_convolution.h"
#include "harness/check/output_rounding.h"

namespace gemmbench::check {
namespace {

struct Mistake {
  const char* name;
  const char* effect;
  SpatialAxis (*make)(SpatialAxis);
};

template <int64_t SpatialAxis::* Member>
SpatialAxis without(SpatialAxis axis) {
  axis.*Member = SpatialAxis{}.*Member;
  return axis;
}

constexpr auto mistakes = std::to_array<Mistake>({
    {"flipped filter", "the taps in reverse order", flipped},
    {"padding", "no padding", without<&SpatialAxis::pad>},
    {"stride", "a stride of 1", without<&SpatialAxis::stride>},
    {"dilation", "no dilation", without<&SpatialAxis::dilation>},
});

/// Zeros are not evidence: many mistakes give them.
bool explains(const Operands& operands, const PlaneOperands& planes, const Findings& findings) {
  constexpr size_t witnesses = 8;
  const OutputRounding rounding(operands.c.type.element, operands.contract);
  const size_t step = (findings.elements.size() + witnesses - 1) / witnesses;
  bool any_nonzero = false;
  for (size_t i = 0; i < findings.elements.size(); i += step) {
    const WrongElement& wrong = findings.elements[i];
    const auto [group, row, col] = planes.c.coordinates({wrong.batch, wrong.row});
    const Sample one{.batches = {group}, .rows = {row}, .cols = {col}, .pixels = {wrong.col}};
    const double value = compute_convolution_reference(planes, one).at(0).value.real();
    if (operands.is_integer() ? wrong.got != value : rounding.excess(wrong.got, value) > 0) {
      return false;
    }
    any_nonzero = any_nonzero || value != 0;
  }
  return any_nonzero;
}

bool only_border_is_wrong(const PlaneOperands& planes, const Findings& findings) {
  std::vector<int64_t> sources(planes.fixed().view.length);
  bool has_interior = false;
  for (int64_t pixel = 0; pixel < std::ssize(findings.cols); ++pixel) {
    planes.map.along_sum(pixel, 0, sources);
    if (std::ranges::count(sources, PixelMap::none) == 0) {
      if (findings.cols[pixel]) {
        return false;
      }
      has_interior = true;
    }
  }
  return has_interior;
}

}  // namespace

std::optional<Pattern> find_geometry_fault(const Operands& operands, const Findings& findings) {
  if (findings.fill != Fill::exact || findings.wrong == 0 || findings.has_unwritten()) {
    return std::nullopt;
  }
  const Convolution& convolution = operands.problem.convolution.value();
  constexpr std::array places = {" in depth", " in height", " in width", ""};
  constexpr size_t everywhere = 3;
  PlaneOperands planes(operands);
  for (const Mistake& mistake : mistakes) {
    for (size_t place = places.size(); place-- > 0;) {
      std::array<SpatialAxis, 3> axes = convolution.axes;
      for (size_t i = 0; i < axes.size(); ++i) {
        axes[i] = place == i || place == everywhere ? mistake.make(axes[i]) : axes[i];
      }
      planes.map = PixelMap(convolution, axes);
      if (explains(operands, planes, findings)) {
        return Pattern{mistake.name, fmt::format("the wrong values are those of {}{}",
                                                 mistake.effect, places.at(place))};
      }
    }
  }
  if (only_border_is_wrong(PlaneOperands(operands), findings)) {
    return Pattern{"border", "values are wrong only where the filter reaches into the padding"};
  }
  return std::nullopt;
}

}  // namespace gemmbench::check
