#include "harness/gemm/planes.h"

#include <algorithm>
#include <utility>

namespace gemmbench {
namespace {

std::array<int64_t, 3> position_of(int64_t pixel, const std::array<int64_t, 3>& extent) {
  return {pixel / extent[2] / extent[1], pixel / extent[2] % extent[1], pixel % extent[2]};
}

}  // namespace

PlaneMatrix::PlaneMatrix(const Problem& problem, Role role, const Addresses& addresses)
    : view(problem, role, addresses) {
  const Direction direction = problem.convolution.value().direction;
  is_filter = role == (direction == Direction::backward_weights ? Role::c : Role::b);
  lines_are_outer = direction == Direction::forward || role == Role::c ||
                    (direction == Direction::backward_data && role == Role::a);
  const int64_t outers = is_filter ? view.batches / problem.batch : view.batches;
  const int64_t channels = is_filter ? view.lines : view.lines / problem.batch;
  lines = lines_are_outer ? outers : channels;
  length = lines_are_outer ? channels : outers;
}

std::array<int64_t, 3> PlaneMatrix::coordinates(Place place) const {
  int64_t& grouped = is_filter ? place.outer : place.channel;
  const int64_t per_group = is_filter == lines_are_outer ? lines : length;
  const int64_t group = grouped / per_group;
  grouped %= per_group;
  return {group, lines_are_outer ? place.outer : place.channel,
          lines_are_outer ? place.channel : place.outer};
}

PixelMap::PixelMap(const Convolution& convolution, const std::array<SpatialAxis, 3>& pairing)
    : fixed_side_(convolution.direction == Direction::backward_weights ? 0 : 1),
      result_{tensor_of(convolution, Role::c).extent},
      fixed_{tensor_of(convolution, static_cast<Role>(fixed_side_)).extent},
      sliding_extent_(tensor_of(convolution, static_cast<Role>(1 - fixed_side_)).extent) {
  for (size_t i = 0; i < pairing.size(); ++i) {
    const SpatialAxis& axis = pairing[i];
    const bool forward = convolution.direction == Direction::forward;
    result_.step[i] = forward ? axis.stride : axis.dilation;
    fixed_.step[i] = forward ? axis.dilation : axis.stride;
    origin_[i] = -axis.pad;
    divisor_[i] = 1;
    if (convolution.direction == Direction::backward_data) {
      result_.step[i] = 1;
      fixed_.step[i] = -axis.dilation;
      origin_[i] = axis.pad;
      divisor_[i] = axis.stride;
    }
  }
}

void PixelMap::along_sum(int64_t p, int64_t first_s, std::span<int64_t> pixels) const {
  walk(result_, p, fixed_, first_s, pixels);
}

void PixelMap::along_result(int64_t s, int64_t first_p, std::span<int64_t> pixels) const {
  walk(fixed_, s, result_, first_p, pixels);
}

std::vector<int64_t> PixelMap::terms_for(int64_t first_p, int64_t last_p) const {
  const std::array<int64_t, 3> first = position_of(first_p, result_.extent);
  const std::array<int64_t, 3> last = position_of(last_p, result_.extent);
  std::vector<int64_t> terms{0};
  bool wraps = false;
  for (size_t axis = 0; axis < first.size(); ++axis) {
    const int64_t from = (wraps ? 0 : first[axis]) * result_.step[axis];
    const int64_t to = (wraps ? result_.extent[axis] - 1 : last[axis]) * result_.step[axis];
    wraps = wraps || first[axis] != last[axis];
    for (const int64_t outer : std::exchange(terms, {})) {
      for (int64_t s = 0; s < fixed_.extent[axis]; ++s) {
        const int64_t shift = s * fixed_.step[axis] + origin_[axis];
        if (std::max(from, to) + shift >= 0 &&
            std::min(from, to) + shift < sliding_extent_[axis] * divisor_[axis]) {
          terms.push_back(outer * fixed_.extent[axis] + s);
        }
      }
    }
  }
  return terms;
}

void PixelMap::walk(const Grid& held, int64_t at, const Grid& moving, int64_t first,
                    std::span<int64_t> pixels) const {
  const std::array<int64_t, 3> fixed = position_of(at, held.extent);
  const auto slide = [&](size_t axis, int64_t position) {
    int64_t to = fixed[axis] * held.step[axis] + position * moving.step[axis] + origin_[axis];
    if (divisor_[axis] > 1) {
      to = to % divisor_[axis] == 0 ? to / divisor_[axis] : none;
    }
    return to >= 0 && to < sliding_extent_[axis] ? to : none;
  };
  for (int64_t done = 0; done < std::ssize(pixels);) {
    const auto [depth, height, width] = position_of(first + done, moving.extent);
    const int64_t layer = slide(0, depth);
    const int64_t row = slide(1, height);
    const int64_t start = (layer * sliding_extent_[1] + row) * sliding_extent_[2];
    for (int64_t x = width; x < moving.extent[2] && done < std::ssize(pixels); ++x, ++done) {
      const int64_t column = slide(2, x);
      pixels[done] = layer == none || row == none || column == none ? none : start + column;
    }
  }
}

}  // namespace gemmbench
