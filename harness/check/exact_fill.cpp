#include "harness/check/exact_fill.h"

#include "harness/check/exact_draws.h"

namespace gemmbench::check {
namespace {

/// Where a k is in the plan.
struct Place {
  const Stretch& stretch;
  int64_t index;
  uint32_t salt;  // even, so that it keeps `in_triple`
};

Place place_of(const ExactPlan& plan, int64_t k) {
  if (k >= plan.last_start) {
    return {plan.last, k - plan.last_start, 0};
  }
  return {plan.repeated, k % ExactPlan::period,
          static_cast<uint32_t>(derive(0, k / ExactPlan::period)) << 1};
}

void exact_scales(const Operands& operands, const ExactPlan& plan, int side, const Strip& strip,
                  float* values) {
  const MatrixView& view = operands.input(side);
  const ExactSide& sizes = plan.sides[side];
  const ExactLines lines(sizes, view, strip.batch);
  // Blocks are powers of two, and a division would cost more than all else here.
  const int group_shift = std::countr_zero(static_cast<unsigned>(plan.group));
  for (int i = 0; i < strip.count; ++i) {
    const uint32_t line_key = lines.key(strip.line_of(i));
    int exponent = sizes.scale_exponent;
    if (view.type.scaling != Scaling::tensor) {
      exponent += lines.exponent(line_key);
    }
    if (view.type.scaling == Scaling::block) {
      const auto [stretch, index, salt] = place_of(plan, strip.at_of(i) * view.type.block);
      const uint32_t key = stretch.group_keys[index >> group_shift];
      const int shift = stretch.group_shifts[index >> group_shift];
      exponent += side == 0 ? shift : -shift;
      exponent += static_cast<int>(mix32(line_key + key + salt) & key & sizes.group_spread);
    }
    values[i] = power_of_two(exponent);
  }
}

GEMMBENCH_CLONES void exact_c(const Operands& operands, const ExactPlan& plan, const Strip& strip,
                              float* __restrict values) {
  const ExactLines rows(plan.sides[0], operands.a, strip.batch);
  const ExactLines cols(plan.sides[1], operands.b, strip.batch);
  const uint32_t row_step = strip.along ? 0 : 1;
  for (uint32_t i = 0; i < static_cast<uint32_t>(strip.count); ++i) {
    const uint32_t row_key = rows.key(static_cast<uint32_t>(strip.line) + i * row_step);
    const uint32_t col_key = cols.key(static_cast<uint32_t>(strip.at) + i * (1 - row_step));
    values[i] = static_cast<float>(initial_c(plan, row_key, col_key, strip.part)) *
                power_of_two(plan.c_exponent + rows.exponent(row_key) + cols.exponent(col_key));
  }
}

GEMMBENCH_CLONES void add_offsets(const ExactLines& lines, const Strip& strip,
                                  float* __restrict values) {
  const auto first = static_cast<uint32_t>(strip.line);
  const int count = strip.count;
  if (strip.along) {
    const auto offset = static_cast<float>(lines.offset(lines.key(first)));
    for (int i = 0; i < count; ++i) {
      values[i] += offset;
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    values[i] += static_cast<float>(lines.offset(lines.key(first + i)));
  }
}

}  // namespace

GEMMBENCH_CLONES void exact_elements(const Operands& operands, const ExactPlan& plan, int side,
                                     const Strip& strip, float* __restrict values) {
  const MatrixView& view = operands.input(side);
  const ExactLines lines(plan.sides[side], view, strip.batch);
  const auto [stretch, index, salt] = place_of(plan, strip.at);
  const uint32_t* keys = &stretch.keys[index];
  const float* x_factor = &stretch.x_factor[side][index];
  const float* y_factor = &stretch.y_factor[side][index];
  const int exponent_mask = has_line_scales(view.type) ? 0 : -1;
  const int count = strip.count;
  const int part = strip.part;
  if (strip.along) {
    const uint32_t line_key = lines.key(strip.line);
    const float gain = power_of_two(lines.exponent(line_key) & exponent_mask);
    for (int i = 0; i < count; ++i) {
      values[i] = gain * lines.element(line_key + salt, keys[i], part, x_factor[i], y_factor[i]);
    }
    return;
  }
  const auto first_line = static_cast<uint32_t>(strip.line);
  const uint32_t key = keys[0] + salt;
  const float x = x_factor[0];
  const float y = y_factor[0];
  for (int i = 0; i < count; ++i) {
    const uint32_t line_key = lines.key(first_line + i);
    values[i] = power_of_two(lines.exponent(line_key) & exponent_mask) *
                lines.element(line_key, key, part, x, y);
  }
}

void fill_exact_inputs(const Operands& operands, const ExactPlan& plan) {
  for (int side = 0; side < 2; ++side) {
    const MatrixView& view = operands.input(side);
    fill_operand<float>(view, [&](const Strip& strip, float* values) {
      exact_elements(operands, plan, side, strip, values);
      if (plan.sides[side].has_offsets()) {
        add_offsets({plan.sides[side], view, strip.batch}, strip, values);
      }
    });
    if (view.type.is_scaled()) {
      fill_operand<float>(scales_of(view), [&](const Strip& strip, float* values) {
        exact_scales(operands, plan, side, strip, values);
      });
    }
  }
}

void fill_exact_output(const Operands& operands, const ExactPlan& plan) {
  if (operands.problem.beta == 0.0) {
    poison_output(operands.c);
    return;
  }
  fill_operand<float>(operands.c, [&](const Strip& strip, float* values) {
    exact_c(operands, plan, strip, values);
  });
}

}  // namespace gemmbench::check
