#include "backends/aie/line_reader.h"

#include <algorithm>

#include "backends/aie/array.h"
#include "backends/support/unaligned.h"

namespace gemmbench::aie {
namespace {

/// For formats of one element a cell.
template <typename Stored, typename Value, typename Convert>
void read_cells(const MatrixView& view, const LineStart& start, std::span<Value> values,
                const Convert& convert) {
  const std::byte* first = view.cell(start.batch, start.line, start.at);
  const auto copy = [&](size_t stride) {
    for (size_t index = 0; index < values.size(); ++index) {
      values[index] = convert(load<Stored>(first + index * stride));
    }
  };
  // A constant stride lets the compiler vectorise.
  if (view.step == 1) {
    copy(sizeof(Stored));
  } else {
    copy(view.step * sizeof(Stored));
  }
}

void apply_block_scales(const MatrixView& view, const LineStart& start, std::span<double> values) {
  const int64_t block = view.type.block;
  const int64_t end = start.at + std::ssize(values);
  for (int64_t at = start.at; at < end;) {
    const double scale = view.scale(start.batch, start.line, at);
    const int64_t block_end = std::min(end, round_down(at, block) + block);
    for (; at < block_end; ++at) {
      values[at - start.at] *= scale;
    }
  }
}

}  // namespace

LineReader::LineReader(const Problem& problem, Role role, int parts)
    : parts_(parts), lines_per_row_(role == Role::a ? parts : 1) {
  const FormatInfo& format = info(problem.operand(role).type.element);
  if (format.bits <= 16 && !format.is_integer()) {
    decoded_.resize(size_t{1} << format.bits);
    for (size_t code = 0; code < decoded_.size(); ++code) {
      decoded_[code] = static_cast<float>(decode(format.format, code));
    }
  }
}

void LineReader::read(const MatrixView& view, const LineStart& start,
                      std::span<double> values) const {
  if (parts_ == 2) {
    read_complex(view, start, values);
    return;
  }
  const auto look_up = [table = decoded_.data()](size_t code) { return table[code]; };
  const int bits = info(view.type.element).bits;
  if (view.type.element == Format::f32) {
    read_cells<float>(view, start, values, [](float value) { return value; });
  } else if (view.type.element == Format::f64) {
    read_cells<double>(view, start, values, [](double value) { return value; });
  } else if (bits == 16) {
    read_cells<uint16_t>(view, start, values, look_up);
  } else if (bits == 8) {
    read_cells<uint8_t>(view, start, values, look_up);
  } else {
    read_narrow(view, start, values);
  }
  if (view.type.scaling == Scaling::block) {
    apply_block_scales(view, start, values);
  }
}

void LineReader::read(const MatrixView& view, const LineStart& start, std::span<uint32_t> values) {
  const auto wrap = [](int32_t value) { return static_cast<uint32_t>(value); };
  if (view.type.element == Format::i32) {
    read_cells<int32_t>(view, start, values, wrap);
  } else if (view.type.element == Format::i16) {
    read_cells<int16_t>(view, start, values, wrap);
  } else if (view.type.element == Format::i8) {
    read_cells<int8_t>(view, start, values, wrap);
  } else {
    read_cells<uint8_t>(view, start, values, wrap);
  }
}

double LineReader::line_scale(const MatrixView& view, const LineStart& start) const {
  if (view.type.scaling == Scaling::row || view.type.scaling == Scaling::tensor) {
    return view.scale(start.batch, start.line / lines_per_row_, 0);
  }
  return 1;
}

void LineReader::read_complex(const MatrixView& view, const LineStart& start,
                              std::span<double> values) const {
  const int64_t row = start.line / lines_per_row_;
  for (int64_t index = 0; index < std::ssize(values); index += 2) {
    const std::complex<double> element = view.element(start.batch, row, (start.at + index) / 2);
    const double imaginary = view.conjugate ? -element.imag() : element.imag();
    if (start.line % lines_per_row_ == 1) {
      values[index] = imaginary;
      values[index + 1] = element.real();
    } else {
      values[index] = element.real();
      values[index + 1] = lines_per_row_ == 2 ? -imaginary : imaginary;
    }
  }
}

void LineReader::read_narrow(const MatrixView& view, const LineStart& start,
                             std::span<double> values) const {
  const int bits = info(view.type.element).bits;
  const std::byte* cell = view.cell(start.batch, start.line, start.at);
  const auto line_position = static_cast<int>(start.line % view.lines_per_cell);
  auto position = static_cast<int>(start.at % view.steps_per_cell);
  for (size_t index = 0; index < values.size(); cell += view.step * view.cell_bytes) {
    uint32_t codes = 0;
    for (int byte = 0; byte < view.cell_bytes; ++byte) {
      codes |= std::to_integer<uint32_t>(cell[byte]) << (8 * byte);
    }
    for (; position < view.steps_per_cell && index < values.size(); ++position) {
      values[index++] = decoded_[(codes >> (bits * (line_position + position))) % (1U << bits)];
    }
    position = 0;
  }
}

}  // namespace gemmbench::aie
