#include "harness/kernels/problem_variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace gemmbench {
namespace {

std::string letter(Role role) {
  return {"abc"[static_cast<int>(role)]};
}

int64_t inner_stride(const Operand& x) {
  return x.transposed ? x.row_stride : x.col_stride;
}
int64_t outer_stride(const Operand& x) {
  return x.transposed ? x.col_stride : x.row_stride;
}

/// The largest power of two, up to 256 bytes, that the start of every stored row is a multiple of.
int64_t alignment_bytes(const Problem& problem, Role role) {
  const Operand& x = problem.operand(role);
  const int64_t cell = info(x.type.element).cell_bytes();
  int64_t bits = 256 | x.offset * cell | outer_stride(x) * cell |
                 (problem.batch > 1 ? x.batch_stride * cell : 0);
  if (problem.convolution) {
    const Tensor tensor = tensor_of(*problem.convolution, role);
    bits |= (tensor.channels_last ? tensor.channels : tensor.extent[2]) * cell;
  }
  return int64_t{1} << std::countr_zero(static_cast<uint64_t>(bits));
}

void set_operand_variables(const Problem& problem, Role role, Scope& scope) {
  const Operand& x = problem.operand(role);
  const std::string prefix = letter(role) + "_";
  const auto set = [&](const char* name, auto value) {
    scope.set(prefix + name, static_cast<double>(value));
  };
  scope.set_text(prefix + "type", to_string(x.type));
  scope.set_text(prefix + "element", std::string(info(x.type.element).name));
  scope.set("ld" + letter(role), static_cast<double>(outer_stride(x)));
  set("format", x.type.element);
  set("bits", info(x.type.element).bits);
  set("is_integer", info(x.type.element).is_integer());
  set("is_complex", info(x.type.element).is_complex());
  set("row_stride", x.row_stride);
  set("col_stride", x.col_stride);
  set("batch_stride", x.batch_stride);
  set("transposed", x.transposed);
  set("alignment", alignment_bytes(problem, role));
  set("bytes", data_bytes(problem, role));
  if (role != Role::c) {
    set("conjugate", x.conjugate && info(x.type.element).is_complex());
    set("pack_k", x.packing == Packing::k);
    set("scaling", x.type.scaling);
    set("scale_format", x.type.scale);
    set("block", x.type.block);
    set("scales_per_row", scales_per_row(problem, role));
  }
}

std::optional<std::string> find_unread_storage(const Problem& problem, Role role,
                                               const Scope& scope, bool layout_is_declared) {
  const Operand& x = problem.operand(role);
  const Operand dense = dense_operand(problem, role);
  const auto reads = [&](const char* name) { return scope.is_read(letter(role) + "_" + name); };
  const bool reads_inner = reads(x.transposed ? "row_stride" : "col_stride");
  const bool reads_outer =
      reads(x.transposed ? "col_stride" : "row_stride") || scope.is_read("ld" + letter(role));
  const bool knows_layout = layout_is_declared && role != Role::c;
  const std::array<std::pair<bool, const char*>, 6> features = {{
      {x.transposed != (role == Role::b) && !knows_layout && !reads("transposed") &&
           !(reads_inner && reads_outer),
       "transposed"},
      {inner_stride(x) != 1 && !reads_inner, x.transposed ? "row_stride" : "col_stride"},
      {outer_stride(x) != outer_stride(dense) && !reads_outer,
       x.transposed ? "col_stride" : "row_stride"},
      {problem.batch > 1 && x.batch_stride != dense.batch_stride && !reads("batch_stride"),
       "batch_stride"},
      {x.conjugate && info(x.type.element).is_complex() && !knows_layout && !reads("conjugate"),
       "conjugate"},
      {x.packing != Packing::k && !reads("pack_k"), "pack_k"},
  }};
  const auto* found = std::ranges::find(features, true, &std::pair<bool, const char*>::first);
  return found == features.end() ? std::nullopt : std::optional(letter(role) + "_" + found->second);
}

constexpr std::array layout_variables = {"in_nhwc", "fil_nhwc", "out_nhwc"};
constexpr std::array<std::pair<const char*, int64_t SpatialAxis::*>, 5> axis_variables = {{
    {"in", &SpatialAxis::input},
    {"fil", &SpatialAxis::filter},
    {"pad", &SpatialAxis::pad},
    {"stride", &SpatialAxis::stride},
    {"dilation", &SpatialAxis::dilation},
}};

std::string axis_variable(std::string_view name, size_t axis) {
  return fmt::format("{}_{}", name, "dhw"[axis]);
}

std::optional<std::string> find_unread_geometry(const Convolution& convolution, const Scope& scope,
                                                bool layout_is_declared) {
  if (convolution.groups > 1 && !scope.is_read("groups") && !scope.is_read("batch")) {
    return "groups";
  }
  for (size_t i = 0; i < layout_variables.size(); ++i) {
    if (convolution.channels_last[i] && !layout_is_declared &&
        !scope.is_read(layout_variables[i])) {
      return layout_variables[i];
    }
  }
  for (size_t axis = 0; axis < convolution.axes.size(); ++axis) {
    for (const auto& [name, member] : axis_variables) {
      // The height and the width also show in other variables, such as m.
      const bool shows_elsewhere = axis > 0 && member == &SpatialAxis::input;
      if (convolution.axes[axis].*member != SpatialAxis{}.*member && !shows_elsewhere &&
          !scope.is_read(axis_variable(name, axis))) {
        return axis_variable(name, axis);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void set_convolution_variables(const Convolution& convolution, Scope& scope) {
  const auto set = [&](const std::string& name, int64_t value) {
    scope.set(name, static_cast<double>(value));
  };
  scope.set_text("direction", std::string(to_string(convolution.direction)));
  set("spatial_dim", convolution.rank);
  set("images", convolution.images);
  set("in_channels", convolution.in_channels);
  set("out_channels", convolution.out_channels);
  set("groups", convolution.groups);
  for (size_t i = 0; i < layout_variables.size(); ++i) {
    set(layout_variables[i], convolution.channels_last[i] ? 1 : 0);
  }
  for (size_t axis = 0; axis < convolution.axes.size(); ++axis) {
    for (const auto& [name, member] : axis_variables) {
      set(axis_variable(name, axis), convolution.axes[axis].*member);
    }
    set(axis_variable("out", axis), convolution.axes[axis].output());
  }
}

void set_problem_variables(const Problem& problem, Scope& scope) {
  scope.set("batch", static_cast<double>(problem.batch));
  scope.set("m", static_cast<double>(problem.m));
  scope.set("n", static_cast<double>(problem.n));
  scope.set("k", static_cast<double>(problem.k));
  scope.set("alpha", problem.alpha.real());
  scope.set("alpha_im", problem.alpha.imag());
  scope.set("beta", problem.beta.real());
  scope.set("beta_im", problem.beta.imag());
  scope.set_text("layout", layout_of(problem));
  for (const Role role : {Role::a, Role::b, Role::c}) {
    set_operand_variables(problem, role, scope);
  }
}

std::optional<std::string> find_unread_feature(const Problem& problem, const Scope& scope,
                                               bool layout_is_declared) {
  if (problem.convolution) {
    return find_unread_geometry(*problem.convolution, scope, layout_is_declared);
  }
  for (const auto& [matters, name] : {std::pair{problem.batch > 1, "batch"},
                                      {problem.alpha.real() != 1, "alpha"},
                                      {problem.alpha.imag() != 0, "alpha_im"},
                                      {problem.beta.real() != 0, "beta"},
                                      {problem.beta.imag() != 0, "beta_im"}}) {
    if (matters && !scope.is_read(name)) {
      return name;
    }
  }
  for (const Role role : {Role::a, Role::b, Role::c}) {
    if (auto name = find_unread_storage(problem, role, scope, layout_is_declared)) {
      return name;
    }
  }
  return std::nullopt;
}

}  // namespace gemmbench
