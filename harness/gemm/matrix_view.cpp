#include "harness/gemm/matrix_view.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace gemmbench {
namespace {

static_assert(std::endian::native == std::endian::little);

// Each width is its own case so that the copy compiles to one move.
uint64_t load(const std::byte* from, int bytes) {
  uint64_t bits = 0;
  switch (bytes) {
    case 1:
      return static_cast<uint64_t>(*from);
    case 2:
      std::memcpy(&bits, from, 2);
      return bits;
    case 4:
      std::memcpy(&bits, from, 4);
      return bits;
    default:
      std::memcpy(&bits, from, bytes);
      return bits;
  }
}

void store(std::byte* to, int bytes, uint64_t bits) {
  std::memcpy(to, &bits, bytes);
}

int shift_in_cell(const MatrixView& view, int64_t line, int64_t at) {
  const int64_t position = line % view.lines_per_cell + at % view.steps_per_cell;
  return static_cast<int>(position) * info(view.type.element).bits;
}

}  // namespace

MatrixView::MatrixView(const Problem& problem, Role role, const Addresses& addresses) {
  const Operand& operand = problem.operand(role);
  const FormatInfo& format = info(operand.type.element);
  const bool is_b = role == Role::b;
  type = operand.type;
  conjugate = operand.conjugate;
  data = static_cast<std::byte*>(addresses[static_cast<Slot>(role)]);
  scales = type.is_scaled()
               ? static_cast<std::byte*>(addresses[is_b ? Slot::b_scales : Slot::a_scales])
               : nullptr;
  batches = operand.batch_stride == 0 ? std::min<int64_t>(problem.batch, 1) : problem.batch;
  lines = is_b ? problem.n : problem.m;
  length = role == Role::c ? problem.n : problem.k;
  batch_stride = operand.batch_stride;
  line_stride = is_b ? operand.col_stride : operand.row_stride;
  step = is_b ? operand.row_stride : operand.col_stride;
  steps_per_cell = operand.packing == Packing::k ? format.codes_per_cell() : 1;
  lines_per_cell = format.codes_per_cell() / steps_per_cell;
  cell_bytes = format.cell_bytes();
  scales_per_line = scales_per_row(problem, role);
  if (problem.convolution) {
    const Tensor tensor = tensor_of(*problem.convolution, role);
    batches = tensor.outer;
    lines = tensor.channels;
    length = tensor.pixels();
    batch_stride = tensor.outer_stride();
    line_stride = tensor.channel_stride();
    step = tensor.pixel_stride();
  }
}

uint64_t MatrixView::code(int64_t batch, int64_t line, int64_t at) const {
  const uint64_t bits = load(cell(batch, line, at), cell_bytes);
  if (lines_per_cell == 1 && steps_per_cell == 1) {
    return bits;
  }
  return bits >> shift_in_cell(*this, line, at) & ((1U << info(type.element).bits) - 1);
}

void MatrixView::set_code(int64_t batch, int64_t line, int64_t at, uint64_t code) const {
  std::byte* address = cell(batch, line, at);
  if (lines_per_cell > 1 || steps_per_cell > 1) {
    const int shift = shift_in_cell(*this, line, at);
    const uint64_t mask = uint64_t{(1U << info(type.element).bits) - 1} << shift;
    code = (load(address, cell_bytes) & ~mask) | (code << shift & mask);
  }
  store(address, cell_bytes, code);
}

std::complex<double> MatrixView::element(int64_t batch, int64_t line, int64_t at) const {
  if (!info(type.element).is_complex()) {
    return decode(type.element, code(batch, line, at));
  }
  const std::byte* address = cell(batch, line, at);
  const int part = cell_bytes / 2;
  return {decode(type.element, load(address, part)),
          decode(type.element, load(address + part, part))};
}

void MatrixView::set_element(int64_t batch, int64_t line, int64_t at,
                             std::complex<double> value) const {
  if (!info(type.element).is_complex()) {
    set_code(batch, line, at, encode(type.element, value.real()));
    return;
  }
  std::byte* address = cell(batch, line, at);
  const int part = cell_bytes / 2;
  store(address, part, encode(type.element, value.real()));
  store(address + part, part, encode(type.element, value.imag()));
}

std::byte* MatrixView::scale_address(int64_t batch, int64_t line, int64_t at) const {
  if (type.scaling == Scaling::tensor) {
    return scales;
  }
  const int64_t row = (batch_stride == 0 ? 0 : batch) * lines + line;
  const int64_t index = row * scales_per_line + (type.block > 0 ? at / type.block : 0);
  return scales + index * info(type.scale).cell_bytes();
}

double MatrixView::scale(int64_t batch, int64_t line, int64_t at) const {
  if (!type.is_scaled()) {
    return 1;
  }
  return decode(type.scale, load(scale_address(batch, line, at), info(type.scale).cell_bytes()));
}

void MatrixView::set_scale(int64_t batch, int64_t line, int64_t at, double value) const {
  store(scale_address(batch, line, at), info(type.scale).cell_bytes(),
        encode(type.scale, value, Overflow::saturate));
}

std::complex<double> MatrixView::value(int64_t batch, int64_t line, int64_t at) const {
  const std::complex<double> stored = element(batch, line, at);
  if (type.is_scaled()) {
    return stored.real() * scale(batch, line, at);
  }
  return conjugate ? std::conj(stored) : stored;
}

}  // namespace gemmbench
