#include "harness/gemm/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/multiples.h"

namespace gemmbench {
namespace {

constexpr std::array roles = {Role::a, Role::b, Role::c};

char letter(Role role) {
  return "ABC"[static_cast<int>(role)];
}

struct Axis {
  int64_t stride;
  int64_t extent;
};

std::array<Axis, 3> axes_of(const Problem& problem, Role role) {
  if (problem.convolution) {
    return {{{1, tensor_of(*problem.convolution, role).elements()}, {0, 1}, {0, 1}}};
  }
  const Operand& operand = problem.operand(role);
  const CellGrid grid = cell_grid(problem, role);
  return {{{operand.row_stride, grid.rows},
           {operand.col_stride, grid.cols},
           {operand.batch_stride, problem.batch}}};
}

bool is_empty(const std::array<Axis, 3>& axes) {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.extent == 0; });
}

int64_t distinct_batches(const Problem& problem, Role role) {
  return std::min(problem.batch, problem.operand(role).batch_stride == 0 ? 1 : problem.batch);
}

void validate_extent(const Problem& problem, Role role) {
  // Far more than any memory, and far enough below 2^63 that sums of a few sizes cannot overflow.
  constexpr double max_cells = 0x1p54;
  const int64_t offset = problem.operand(role).offset;
  auto span = static_cast<double>(offset);
  double cells = 1;
  for (const Axis& axis : axes_of(problem, role)) {
    if (axis.stride < 0 || offset < 0) {
      throw InputError(fmt::format("strides and offset of {} must not be negative", letter(role)));
    }
    span +=
        static_cast<double>(axis.stride) * static_cast<double>(std::max<int64_t>(axis.extent, 1));
    cells *= static_cast<double>(std::max<int64_t>(axis.extent, 1));
  }
  if (std::max(span, cells) > max_cells) {
    throw InputError(fmt::format("{} overflows: {} would span more than 2^54 elements",
                                 to_string(problem.shape()), letter(role)));
  }
}

/// Each axis of C must step over everything that the finer ones cover.
void validate_output_is_distinct(const Problem& problem) {
  auto axes = axes_of(problem, Role::c);
  if (is_empty(axes)) {
    return;
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  int64_t span = 1;
  for (const Axis& axis : axes) {
    if (axis.extent > 1 && axis.stride < span) {
      throw InputError(fmt::format("elements of C overlap: its stride of {} must be at least {}",
                                   axis.stride, span));
    }
    span += axis.stride * (axis.extent - 1);
  }
}

Operand resized_operand(const Problem& before, const Problem& after, Role role) {
  Operand operand = before.operand(role);
  const CellGrid old_grid = cell_grid(before, role);
  const CellGrid new_grid = cell_grid(after, role);
  const bool columns_inner = old_grid.rows > 1 && old_grid.cols > 1
                                 ? operand.col_stride <= operand.row_stride
                                 : !operand.transposed;
  const auto inner_size = [&](const CellGrid& g) {
    return std::max<int64_t>(columns_inner ? g.cols : g.rows, 1);
  };
  const auto outer_size = [&](const CellGrid& g) {
    return std::max<int64_t>(columns_inner ? g.rows : g.cols, 1);
  };
  const auto carried = [](int64_t stride, int64_t old_span, int64_t new_span) {
    return stride == 0 ? 0 : new_span + std::max<int64_t>(stride - old_span, 0);
  };
  const int64_t inner = columns_inner ? operand.col_stride : operand.row_stride;
  int64_t& outer = columns_inner ? operand.row_stride : operand.col_stride;
  const int64_t old_matrix = std::max(outer * outer_size(old_grid), inner * inner_size(old_grid));
  outer = carried(outer, inner * inner_size(old_grid), inner * inner_size(new_grid));
  const int64_t new_matrix = std::max(outer * outer_size(new_grid), inner * inner_size(new_grid));
  operand.batch_stride = carried(operand.batch_stride, old_matrix, new_matrix);
  return operand;
}

bool fits_f32(std::complex<double> scalar) {
  const double size = std::abs(scalar);
  return size == 0 || (size >= 0x1p-126 && size <= info(Format::f32).max);
}

}  // namespace

Problem convolution_problem(const Convolution& convolution, const Problem& like) {
  validate(convolution);
  Problem problem{.batch = convolution.groups, .convolution = convolution};
  for (const Role role : roles) {
    problem.operand(role) = {.type = like.operand(role).type,
                             .constant = like.operand(role).constant};
  }
  const Tensor filter = convolution.filter();
  const int64_t out_channels = convolution.out_channels / convolution.groups;
  problem.m = convolution.images * convolution.output().pixels();
  problem.n = out_channels;
  problem.k = filter.channels * filter.pixels();
  if (convolution.direction == Direction::backward_data) {
    problem.m = convolution.images * convolution.input().pixels();
    problem.n = filter.channels;
    problem.k = out_channels * filter.pixels();
  } else if (convolution.direction == Direction::backward_weights) {
    problem.n = std::exchange(problem.k, problem.m);
    problem.m = out_channels;
  }
  return problem;
}

Tensor tensor_of(const Convolution& convolution, Role role) {
  const Direction direction = convolution.direction;
  if (role == Role::a) {
    return direction == Direction::forward ? convolution.input() : convolution.output();
  }
  if (direction == Direction::backward_weights) {
    return role == Role::b ? convolution.input() : convolution.filter();
  }
  if (role == Role::b) {
    return convolution.filter();
  }
  return direction == Direction::forward ? convolution.output() : convolution.input();
}

std::string to_string(const Shape& shape) {
  const std::string matrix = fmt::format("{}x{}x{}", shape.m, shape.n, shape.k);
  return shape.batch == 1 ? matrix : fmt::format("{}x{}", shape.batch, matrix);
}

std::string types_of(const Problem& problem) {
  return fmt::format("{},{},{}", to_string(problem.a.type), to_string(problem.b.type),
                     to_string(problem.c.type));
}

std::string sizes_of(const Problem& problem) {
  return problem.convolution ? to_string(*problem.convolution) : to_string(problem.shape());
}

std::string layout_of(const Problem& problem) {
  if (problem.convolution) {
    return layout_of(*problem.convolution);
  }
  const auto code = [](const Operand& x) {
    return "ntjh"[(x.transposed ? 1 : 0) + (x.conjugate ? 2 : 0)];
  };
  return {code(problem.a), code(problem.b)};
}

CellGrid cell_grid(const Problem& problem, Role role) {
  const Operand& operand = problem.operand(role);
  const int64_t codes = info(operand.type.element).codes_per_cell();
  const int64_t along_k = operand.packing == Packing::k ? codes : 1;
  const int64_t across_k = codes / along_k;
  if (role == Role::b) {
    return {ceil_div(problem.k, along_k), ceil_div(problem.n, across_k)};
  }
  return {ceil_div(problem.m, across_k),
          ceil_div(role == Role::a ? problem.k : problem.n, along_k)};
}

Operand dense_operand(const Problem& problem, Role role) {
  Operand operand = problem.operand(role);
  const CellGrid grid = cell_grid(problem, role);
  const int64_t rows = std::max<int64_t>(grid.rows, 1);
  const int64_t cols = std::max<int64_t>(grid.cols, 1);
  operand.row_stride = operand.transposed ? 1 : cols;
  operand.col_stride = operand.transposed ? rows : 1;
  operand.batch_stride = rows * cols;
  return operand;
}

Problem resized(const Problem& problem, const Shape& shape) {
  Problem result = problem;
  result.batch = shape.batch;
  result.m = shape.m;
  result.n = shape.n;
  result.k = shape.k;
  for (const Role role : roles) {
    result.operand(role) = resized_operand(problem, result, role);
  }
  return result;
}

int64_t data_bytes(const Problem& problem, Role role) {
  const auto axes = axes_of(problem, role);
  if (is_empty(axes)) {
    return 0;
  }
  int64_t cells = 1;
  for (const Axis& axis : axes) {
    cells += axis.stride * (axis.extent - 1);
  }
  return cells * info(problem.operand(role).type.element).cell_bytes();
}

int64_t scales_per_row(const Problem& problem, Role role) {
  const Type& type = problem.operand(role).type;
  if (type.scaling == Scaling::block) {
    return ceil_div(problem.k, type.block);
  }
  return type.is_scaled() ? 1 : 0;
}

int64_t scale_bytes(const Problem& problem, Role role) {
  const Type& type = problem.operand(role).type;
  const int64_t rows =
      type.scaling == Scaling::tensor
          ? 1
          : distinct_batches(problem, role) * (role == Role::b ? problem.n : problem.m);
  return rows * scales_per_row(problem, role) * info(type.scale).cell_bytes();
}

double flops(const Problem& problem) {
  if (const auto& convolution = problem.convolution) {
    return 2.0 * static_cast<double>(convolution->output().elements()) *
           static_cast<double>(convolution->filter().outer_stride());
  }
  return (info(problem.a.type.element).is_complex() ? 8.0 : 2.0) *
         static_cast<double>(problem.batch) * static_cast<double>(problem.m) *
         static_cast<double>(problem.n) * static_cast<double>(problem.k);
}

double traffic_bytes(const Problem& problem) {
  double total = 0;
  for (const Role role : roles) {
    double bytes = info(problem.operand(role).type.element).cell_bytes();
    for (const Axis& axis : axes_of(problem, role)) {
      bytes *=
          static_cast<double>(axis.stride == 0 ? std::min<int64_t>(axis.extent, 1) : axis.extent);
    }
    const bool read_and_written = role == Role::c && problem.beta != 0.0;
    total += bytes * (read_and_written ? 2 : 1) + static_cast<double>(scale_bytes(problem, role));
  }
  return total;
}

void validate(const Problem& problem) {
  if (problem.convolution && problem != convolution_problem(*problem.convolution, problem)) {
    throw InputError("a convolution's sizes and strides must follow from its geometry");
  }
  if (std::min({problem.batch, problem.m, problem.n, problem.k}) < 0) {
    throw InputError(fmt::format("sizes must not be negative: {}", to_string(problem.shape())));
  }
  for (const Role role : roles) {
    validate_extent(problem, role);
  }
  validate_output_is_distinct(problem);
  if (!info(problem.c.type.element).is_complex() &&
      (problem.alpha.imag() != 0 || problem.beta.imag() != 0)) {
    throw InputError("a complex alpha or beta needs complex types (c32 or c64)");
  }
}

std::optional<std::string> find_unsupported_types(const Problem& problem) {
  const FormatInfo& a = info(problem.a.type.element);
  const FormatInfo& b = info(problem.b.type.element);
  const FormatInfo& c = info(problem.c.type.element);
  const bool scaled = problem.a.type.is_scaled() || problem.b.type.is_scaled();
  for (const FormatInfo* f : {&a, &b, &c}) {
    // The plug-in interface ends at e8m0.
    if (f->format > Format::e8m0) {
      return fmt::format("no backend computes with {}", f->name);
    }
    if (problem.convolution && (scaled || f->is_complex() || f->bits < 8)) {
      return "convolutions take real, unscaled types of 8 bits or more";
    }
    const bool stands_alone = f->is_complex() || f->format == Format::f64;
    if (stands_alone && (a.format != b.format || b.format != c.format || scaled)) {
      return fmt::format("{} does not mix with other types or with scales", f->name);
    }
  }
  if (problem.c.type.is_scaled() || c.bits < 8) {
    return fmt::format("{} cannot be an output type", to_string(problem.c.type));
  }
  if (!a.is_integer() && !b.is_integer() && !c.is_integer()) {
    if (part_format(c.format) != Format::f64 &&
        !(fits_f32(problem.alpha) && fits_f32(problem.beta))) {
      return "these types take alpha and beta as f32, whose range is 1.2e-38 to 3.4e38";
    }
    return std::nullopt;
  }
  if (!a.is_integer() || !b.is_integer() || c.format != Format::i32 || scaled) {
    return "integer products take unscaled integers on both sides and give i32";
  }
  const auto whole = [](double x) { return x == std::trunc(x) && std::abs(x) < 0x1p31; };
  if (!whole(problem.alpha.real()) || !whole(problem.beta.real())) {
    return "integer products need an alpha and a beta that fit i32";
  }
  return std::nullopt;
}

}  // namespace gemmbench
