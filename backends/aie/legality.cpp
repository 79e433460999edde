#include "backends/aie/legality.h"

#include <fmt/format.h>

#include "backends/aie/hardware_limits.h"

namespace gemmbench::aie {
namespace {

using Reasons = std::vector<std::string>;

bool is_native(const Array& array, const Type& type) {
  return !type.is_scaled() && array.unit(type.element) != nullptr;
}

void add_type_reasons(const Array& array, const Problem& problem, Reasons& reasons) {
  const Type& a = problem.a.type;
  const Type& b = problem.b.type;
  const Type& c = problem.c.type;
  if (!is_native(array, a)) {
    reasons.push_back(fmt::format("no {} input", to_string(a)));
  }
  if (!is_native(array, b) && b != a) {
    reasons.push_back(fmt::format("no {} input", to_string(b)));
  }
  if (is_native(array, a) && is_native(array, b) && a != b) {
    reasons.emplace_back("A and B differ in type");
  }
  if (c.element != Format::f32 && c.element != Format::bf16 && c.element != Format::i32) {
    reasons.push_back(fmt::format("no {} output", to_string(c)));
  }
}

/// Whether rows follow each other without gaps or, if `transposed`, columns do.
bool is_dense(const Problem& problem, Role role, bool transposed) {
  const Operand& operand = problem.operand(role);
  const auto [rows, cols] = cell_grid(problem, role);
  return (rows <= 1 || operand.row_stride == (transposed ? 1 : cols)) &&
         (cols <= 1 || operand.col_stride == (transposed ? rows : 1));
}

void add_form_reasons(const Problem& problem, Reasons& reasons) {
  if (problem.batch != 1) {
    reasons.push_back(fmt::format("batch={} needs a loop", problem.batch));
  }
  if (problem.alpha != 1.0 || problem.beta != 0.0) {
    reasons.emplace_back("no alpha or beta");
  }
  for (const Role role : {Role::a, Role::b, Role::c}) {
    if (!is_dense(problem, role, false) && !(role == Role::b && is_dense(problem, role, true))) {
      reasons.push_back(fmt::format("{} is not dense{}", operand_name(role),
                                    role == Role::b ? "" : " row-major"));
    }
    const Operand& operand = problem.operand(role);
    if (operand.offset * info(operand.type.element).cell_bytes() % word_bytes != 0) {
      reasons.push_back(fmt::format("{} is not 4-byte aligned", operand_name(role)));
    }
  }
}

/// The multiples of `granule`, up to the longest side of a tile, that divide `size`.
std::vector<int64_t> tile_sides(int64_t size, int64_t granule) {
  std::vector<int64_t> sides;
  for (int64_t side = granule; side <= max_tile_side; side += granule) {
    if (size % side == 0) {
      sides.push_back(side);
    }
  }
  return sides;
}

bool keeps_limits(const Array& array, LaunchKind kind) {
  if (l1_bytes(kind) > l1_capacity_bytes || find_kind_violation(array, kind)) {
    return false;
  }
  // Later waves differ from the first in their offsets alone.
  kind.size.m = std::min(kind.size.m, 2 * kind.step_rows());
  return !find_dma_violation(make_design(array, kind));
}

/// Whether any tile, on any number of columns, makes `size` one launch.
bool fits_one_launch(const Array& array, LaunchKind kind, const Tile& size) {
  const Tile& granule = array.unit(kind.input)->granule;
  kind.size = size;
  for (kind.columns = array.columns; kind.columns >= 1; kind.columns /= 2) {
    for (const int64_t n : tile_sides(size.n, granule.n)) {
      // Most candidates fail here, and naming their violation would take most of the time.
      if (size.n % (n * kind.columns) != 0 || size.n / (n * kind.columns) > shim_max_iterations) {
        continue;
      }
      for (const int64_t m : tile_sides(size.m / core_rows, granule.m)) {
        for (const int64_t k : tile_sides(size.k, granule.k)) {
          kind.tile = {m, n, k};
          if (keeps_limits(array, kind)) {
            return true;
          }
        }
      }
    }
  }
  return false;
}

/// The format by whose tiles the shape is judged: A's own, or the one that it would be split into.
Format judged_format(const Array& array, const Type& type) {
  if (is_native(array, type)) {
    return type.element;
  }
  const bool as_bytes = info(type.element).is_integer() || part_format(type.element) == Format::f64;
  return as_bytes ? Format::i8 : Format::bf16;
}

void add_shape_reasons(const Array& array, const Problem& problem, Reasons& reasons) {
  const LaunchKind kind{.input = judged_format(array, problem.a.type),
                        .b_transposed = problem.b.row_stride == 1};
  const Tile& granule = array.unit(kind.input)->granule;
  const Tile least{core_rows * granule.m, granule.n, granule.k};

  // A side that is at fault already is left out of what follows, so that it is blamed once.
  const auto usable = [&](char name, int64_t side, int64_t multiple) {
    if (side % multiple == 0) {
      return side;
    }
    reasons.push_back(fmt::format("{}={} is no multiple of {}", name, side, multiple));
    return multiple;
  };
  Tile size{usable('M', problem.m, least.m), usable('N', problem.n, least.n),
            usable('K', problem.k, least.k)};

  const auto blame = [&](char name, int64_t& side, int64_t smallest, const Tile& probe) {
    if (!fits_one_launch(array, kind, probe)) {
      reasons.push_back(fmt::format("{}={} exceeds one launch", name, side));
      side = smallest;
    }
  };
  blame('K', size.k, least.k, {least.m, least.n, size.k});
  blame('N', size.n, least.n, {least.m, size.n, size.k});
  blame('M', size.m, least.m, size);
}

}  // namespace

std::vector<std::string> illegal_reasons(const Array& array, const Problem& problem) {
  if (problem.batch == 0 || problem.m == 0 || problem.n == 0 || problem.k == 0) {
    return {"a size is 0"};
  }
  Reasons reasons;
  add_shape_reasons(array, problem, reasons);
  add_type_reasons(array, problem, reasons);
  add_form_reasons(problem, reasons);
  return reasons;
}

}  // namespace gemmbench::aie
