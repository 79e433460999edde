#include "backends/support/host_gemm/wide_product.h"

#include <algorithm>
#include <array>

#include "backends/support/host_gemm/loader.h"
#include "backends/support/host_gemm/run_prefetcher.h"
#include "backends/support/unaligned.h"

namespace gemmbench::host_gemm {
namespace {

/// One part for a real number, and two for a complex one.
template <class Part, size_t Parts>
using Element = std::array<Part, Parts>;

template <class Action>
void with_element(Format format, Action action) {
  if (format == Format::f64) {
    action(Element<double, 1>{});
  } else if (format == Format::c32) {
    action(Element<float, 2>{});
  } else {
    action(Element<double, 2>{});
  }
}

/// Calls `visit(line, at)` over a grid, in the order that is nearer to that of memory.
template <class Visit>
void walk(int64_t lines, int64_t length, bool lines_first, Visit visit) {
  for (int64_t outer = 0; outer < (lines_first ? length : lines); ++outer) {
    for (int64_t inner = 0; inner < (lines_first ? lines : length); ++inner) {
      visit(lines_first ? inner : outer, lines_first ? outer : inner);
    }
  }
}

/// `convert(element, line)` gives what a line has for an element. `1 << doublings` lines come from
/// each one of the view.
template <class Value, class Convert>
void gather(const MatrixView& view, const Window& window, int doublings, Convert convert,
            uint32_t* to, int64_t stride) {
  constexpr int64_t words = sizeof(Value) / 4;
  const int64_t first = window.chunk * chunk_words / words;
  const int64_t length = window.chunks * chunk_words / words;
  const int64_t present = std::clamp<int64_t>(view.length - first, 0, length);
  const std::byte* corner = view.cell(window.batch, 0, first);
  const int64_t line_bytes = view.line_stride * view.cell_bytes;
  const int64_t step_bytes = view.step * view.cell_bytes;
  if (line_bytes == sizeof(Value)) {
    // The next chunk is in rows of its own, which hardware does not foresee.
    RunPrefetcher({reinterpret_cast<const uint8_t*>(corner) +
                       (window.line >> doublings) * line_bytes + length * step_bytes,
                   (window.lines >> doublings) * line_bytes, step_bytes, length})
        .advance(INT64_MAX);
  }
  walk(window.lines, present, line_bytes < step_bytes, [=](int64_t line, int64_t at) {
    const int64_t number = window.line + line;
    const Value value =
        convert(load<Value>(corner + (number >> doublings) * line_bytes + at * step_bytes), number);
    store(to + line * stride + at * words, value);
  });
  for (int64_t line = 0; line < window.lines; ++line) {
    std::fill_n(to + line * stride + present * words, (length - present) * words, 0);
  }
}

template <class Part>
Element<Part, 1> times(std::complex<double> factor, Element<Part, 1> value) {
  return {static_cast<Part>(factor.real()) * value[0]};
}

template <class Part>
Element<Part, 2> times(std::complex<double> factor, Element<Part, 2> value) {
  const auto [x, y] = value;
  const auto u = static_cast<Part>(factor.real());
  const auto v = static_cast<Part>(factor.imag());
  return {x * u - y * v, x * v + y * u};
}

}  // namespace

bool is_wide(const Problem& problem) {
  return info(problem.a.type.element).bits > 32;
}

WideProduct::WideProduct(const Problem& problem, Role packed)
    : problem_(problem), packed_(packed), in_words_(problem) {
  const FormatInfo& format = info(problem.a.type.element);
  const int words = format.bits / 32;
  in_words_.k *= words;
  (packed == Role::a ? in_words_.m : in_words_.n) *= format.is_complex() ? 2 : 1;
  for (const Role role : {Role::a, Role::b}) {
    Operand& operand = in_words_.operand(role);
    operand.row_stride *= words;
    operand.col_stride *= words;
    operand.batch_stride *= words;
    if (!gathers(role)) {
      (role == Role::a ? operand.col_stride : operand.row_stride) = 1;
    }
    operand.type = {Format::f32};
  }
}

bool WideProduct::gathers(Role role) const {
  return !is_contiguous_along_k(problem_, role) ||
         (role == packed_ && info(problem_.a.type.element).is_complex());
}

void WideProduct::read_lines(Role role, const Window& window, uint32_t* to, int64_t stride) const {
  const MatrixView view(problem_, role, addresses_);
  const bool other_is_conjugate = (role == Role::a ? problem_.b : problem_.a).conjugate;
  with_element(view.type.element, [&]<class Part, size_t Parts>(Element<Part, Parts> /*kind*/) {
    using Value = Element<Part, Parts>;
    if constexpr (Parts == 2) {
      if (role == packed_) {
        // Both operands' conjugation goes into these lines.
        const Part own = view.conjugate ? -1 : 1;
        const Part other = other_is_conjugate ? -1 : 1;
        const auto expand = [=](Value value, int64_t line) {
          const auto [u, v] = value;
          return line % 2 == 0 ? Value{u, -own * other * v} : Value{own * v, other * u};
        };
        gather<Value>(view, window, 1, expand, to, stride);
        return;
      }
    }
    gather<Value>(view, window, 0, [](Value value, int64_t) { return value; }, to, stride);
  });
}

void WideProduct::write(const Window& streamed, const Window& packed, const uint32_t* sums,
                        int64_t stride) const {
  const MatrixView c(problem_, Role::c, addresses_);
  const int64_t streamed_bytes = (packed_ == Role::b ? c.line_stride : c.step) * c.cell_bytes;
  const int64_t packed_bytes = (packed_ == Role::b ? c.step : c.line_stride) * c.cell_bytes;
  with_element(c.type.element, [&]<class Part, size_t Parts>(Element<Part, Parts> /*kind*/) {
    using Value = Element<Part, Parts>;
    std::byte* corner = c.cell(streamed.batch, 0, 0) + streamed.line * streamed_bytes +
                        packed.line / Parts * packed_bytes;
    const auto write_one = [=, alpha = problem_.alpha, beta = problem_.beta](int64_t line,
                                                                             int64_t at) {
      std::byte* cell = corner + line * streamed_bytes + at * packed_bytes;
      const auto sum = load<Value>(sums + line * stride + at * (sizeof(Value) / 4));
      // Multiplying by 1 + 0i would turn an infinity into NaN.
      Value result = alpha == 1.0 ? sum : times(alpha, sum);
      if (beta != 0.0) {
        std::ranges::transform(result, times(beta, load<Value>(cell)), result.begin(), std::plus{});
      }
      store(cell, result);
    };
    walk(streamed.lines, packed.lines / Parts, streamed_bytes < packed_bytes, write_one);
  });
}

}  // namespace gemmbench::host_gemm
