#include "harness/check/dump.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <system_error>

#include "harness/check/convolution/partial_convolution.h"
#include "harness/check/diagnosis.h"
#include "harness/check/reference.h"

namespace gemmbench::check {
namespace {

namespace fs = std::filesystem;

/// The reference takes some seconds for this much. Of a larger one, only the wrong part is saved.
constexpr double whole_reference_flops = 0x1p35;
constexpr size_t partial_reference_side = 256;

/// Version 1.0 of the format: a Python dictionary, padded to 64 bytes, and then the values.
class NpyWriter {
 public:
  /// `format` is f32, f64, c32, c64 or i32.
  NpyWriter(fs::path path, Format format, std::array<int64_t, 3> shape)
      : path_(std::move(path)), format_(format), file_(path_, std::ios::binary) {
    const FormatInfo& type = info(format);
    std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                                     type.is_complex() ? 'c' : (type.is_integer() ? 'i' : 'f'),
                                     type.cell_bytes(), fmt::join(shape, ", "));
    constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
    constexpr size_t header_bytes = 192 - magic.size() - 2;
    header.resize(header_bytes - 1, ' ');
    file_ << magic << static_cast<char>(header_bytes) << '\0' << header << '\n';
  }

  void write(std::complex<double> value) {
    write_part(value.real());
    if (info(format_).is_complex()) {
      write_part(value.imag());
    }
  }

  void close() {
    file_.close();
    if (!file_) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
    }
  }

 private:
  void write_part(double value) {
    const Format part = part_format(format_);
    const uint64_t code = encode(part, value);
    file_.write(reinterpret_cast<const char*>(&code), info(part).cell_bytes());
  }

  fs::path path_;
  Format format_;
  std::ofstream file_;
};

/// A format of NumPy's that holds every value of `type`, scale included.
Format holder_of(const Type& type) {
  if (info(type.element).is_integer()) {
    return Format::i32;
  }
  if (type.is_scaled()) {
    return Format::f64;
  }
  return info(type.element).bits < 32 ? Format::f32 : type.element;
}

void dump_view(const MatrixView& view, bool lines_are_rows, const fs::path& path) {
  const int64_t rows = lines_are_rows ? view.lines : view.length;
  const int64_t cols = lines_are_rows ? view.length : view.lines;
  NpyWriter file(path, holder_of(view.type), {view.batches, rows, cols});
  for (int64_t batch = 0; batch < view.batches; ++batch) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t col = 0; col < cols; ++col) {
        file.write(lines_are_rows ? view.value(batch, row, col) : view.value(batch, col, row));
      }
    }
  }
  file.close();
}

/// Writes rows `first` to `end - 1` of a batch. Values outside `part`, if there is one, are NaN.
void write_reference(const Operands& operands, const std::optional<Sample>& part, int64_t batch,
                     int64_t first, int64_t end, NpyWriter& file) {
  const int64_t n = operands.problem.n;
  Sample sample{.batches = {batch}, .rows = index_range(first, end), .cols = index_range(0, n)};
  if (part) {
    sample.cols = part->cols;
    std::erase_if(sample.rows, [&](int64_t row) {
      return !std::ranges::binary_search(part->batches, batch) ||
             !std::ranges::binary_search(part->rows, row);
    });
  }
  std::vector<std::complex<double>> values((end - first) * n, std::nan(""));
  if (sample.size() > 0) {
    for (const Expected& element : compute_reference(operands, sample)) {
      values[(element.row - first) * n + element.col] = element.value;
    }
  }
  std::ranges::for_each(values, [&](std::complex<double> value) { file.write(value); });
}

void dump_convolution_reference(const Operands& operands, const fs::path& path) {
  const PlaneOperands planes(operands);
  const MatrixView& c = operands.c;
  std::vector<double> values(c.batches * c.lines * c.length);
  convolve_partly(
      planes, index_range(0, planes.a.length), [&](const Strip& strip, const double* sums) {
        for (int i = 0; i < strip.count; ++i) {
          values[(strip.batch * c.lines + strip.line_of(i)) * c.length + strip.at_of(i)] = sums[i];
        }
      });
  NpyWriter file(path, Format::f64, {c.batches, c.lines, c.length});
  for (const double value : values) {
    file.write(operands.is_integer() ? static_cast<int32_t>(static_cast<int64_t>(value)) : value);
  }
  file.close();
}

void dump_reference(const Operands& operands, const Findings& findings, const fs::path& path) {
  const Problem& problem = operands.problem;
  std::optional<Sample> part;
  if (flops(problem) > whole_reference_flops) {
    part = wrong_sample(findings, partial_reference_side);
  }
  NpyWriter file(path, part_count(operands.c) == 2 ? Format::c64 : Format::f64,
                 {problem.batch, problem.m, problem.n});
  const int64_t height = std::clamp<int64_t>((1 << 18) / (problem.n + 1), 1, 32);
  for (int64_t batch = 0; batch < problem.batch; ++batch) {
    for (int64_t row = 0; row < problem.m; row += height) {
      write_reference(operands, part, batch, row, std::min(row + height, problem.m), file);
    }
  }
  file.close();
}

}  // namespace

void dump_output(const Operands& operands, const fs::path& folder) {
  fs::create_directories(folder);
  dump_view(operands.c, true, folder / "got.npy");
}

void dump_inputs_and_reference(const Operands& operands, const Findings& findings,
                               const fs::path& folder) {
  fs::create_directories(folder);
  for (int side = 0; side < 2; ++side) {
    const MatrixView& view = operands.input(side);
    dump_view(view, side == 0 || operands.problem.convolution,
              folder / (side == 0 ? "a.npy" : "b.npy"));
    if (view.type.is_scaled()) {
      dump_view(scales_of(view), side == 0, folder / (side == 0 ? "a_scales.npy" : "b_scales.npy"));
    }
  }
  dump_view(operands.c, true, folder / "c.npy");
  if (!operands.problem.convolution) {
    dump_reference(operands, findings, folder / "want.npy");
  } else if (flops(operands.problem) <= whole_reference_flops) {
    dump_convolution_reference(operands, folder / "want.npy");
  }
}

}  // namespace gemmbench::check
