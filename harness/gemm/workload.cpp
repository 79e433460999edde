#include "harness/gemm/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/gemm/convolution_fields.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr std::array roles = {Role::a, Role::b, Role::c};

std::string prefixed(Role role, std::string_view name) {
  return fmt::format("{}_{}", "abc"[static_cast<int>(role)], name);
}

std::optional<std::string_view> find(const Fields& fields, std::string_view key) {
  const auto found = fields.find(key);
  if (found == fields.end() || trim(found->second).empty()) {
    return std::nullopt;
  }
  return trim(found->second);
}

std::optional<int64_t> find_integer(const Fields& fields, std::string_view key) {
  const auto text = find(fields, key);
  return text ? std::optional(parse_integer(*text, key)) : std::nullopt;
}

/// The position of the key's value among `choices`; 0 if the key is absent.
size_t find_choice(const Fields& fields, std::string_view key,
                   const std::vector<std::string>& choices) {
  const std::string text = to_lower(find(fields, key).value_or(choices[0]));
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    throw InputError(fmt::format("{} must be {}, not '{}'", key, fmt::join(choices, " or "), text));
  }
  return found - choices.begin();
}

int64_t parse_size(const Fields& fields, std::string_view key, std::optional<int64_t> tokens) {
  const auto text = find(fields, key);
  if (!text) {
    throw InputError(fmt::format("{} is missing", key));
  }
  if (to_lower(*text) != "d") {
    return parse_integer(*text, key);
  }
  if (!tokens) {
    throw InputError(fmt::format("{} is D, but no number of tokens is given", key));
  }
  return *tokens;
}

/// "2", "0.5-1.5i" or "2j".
std::complex<double> parse_scalar(std::string_view text, std::string_view key) {
  if (!text.ends_with('i') && !text.ends_with('j')) {
    return parse_number(text, key);
  }
  text.remove_suffix(1);
  size_t sign = text.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 1 && (text[sign - 1] | ' ') == 'e') {
    sign = text.find_last_of("+-", sign - 1);
  }
  if (sign == std::string_view::npos || sign == 0) {
    return {0, parse_number(text, key)};
  }
  return {parse_number(text.substr(0, sign), key), parse_number(text.substr(sign), key)};
}

std::string scalar_text(std::complex<double> value) {
  return value.imag() == 0 ? fmt::format("{}", value.real())
                           : fmt::format("{}{:+}i", value.real(), value.imag());
}

/// An operand's strides from the fastest to the slowest, each with the extent that it steps over.
/// A stride that is not given follows from the one before it.
struct NamedStride {
  std::string key;
  int64_t Operand::* member;
  int64_t extent;
};

std::array<NamedStride, 3> strides_of(const Problem& problem, Role role) {
  const CellGrid grid = cell_grid(problem, role);
  std::array<NamedStride, 3> strides = {{
      {prefixed(role, "col_stride"), &Operand::col_stride, grid.cols},
      {prefixed(role, "row_stride"), &Operand::row_stride, grid.rows},
      {prefixed(role, "batch_stride"), &Operand::batch_stride, problem.batch},
  }};
  if (problem.operand(role).transposed) {
    std::swap(strides[0], strides[1]);
  }
  return strides;
}

/// The default for the stride after one of `stride` over `extent`. Overflow is left to `validate`.
int64_t next_stride(int64_t so_far, int64_t stride, int64_t extent) {
  int64_t span = 0;
  if (__builtin_mul_overflow(stride, std::max<int64_t>(extent, 1), &span)) {
    return INT64_MAX;
  }
  return std::max(so_far, span);
}

void parse_storage(const Fields& fields, Problem& problem, Role role) {
  Operand& operand = problem.operand(role);
  const bool across_k = find_choice(fields, prefixed(role, "packing"), {"k", "mn"}) == 1;
  if (across_k && info(operand.type.element).codes_per_cell() > 1) {
    operand.packing = Packing::mn;
  }
  operand.offset = find_integer(fields, prefixed(role, "offset")).value_or(0);

  const auto strides = strides_of(problem, role);
  const std::string leading = fmt::format("ld{}", "abc"[static_cast<int>(role)]);
  int64_t dense = 1;
  for (const NamedStride& stride : strides) {
    std::optional<int64_t> given = find_integer(fields, stride.key);
    if (const auto ld = find_integer(fields, leading); ld && &stride == &strides[1]) {
      if (*ld < dense || given.value_or(*ld) != *ld) {
        throw InputError(fmt::format("{} is {}; it must be at least {}, and equal to any {}",
                                     leading, *ld, dense, stride.key));
      }
      given = ld;
    }
    operand.*stride.member = given.value_or(dense);
    dense = next_stride(dense, operand.*stride.member, stride.extent);
  }
}

void print_storage(const Problem& problem, Role role, Fields& fields) {
  const Operand& operand = problem.operand(role);
  int64_t dense = 1;
  for (const NamedStride& stride : strides_of(problem, role)) {
    if (operand.*stride.member != dense && !problem.convolution) {
      fields[stride.key] = std::to_string(operand.*stride.member);
    }
    dense = next_stride(dense, operand.*stride.member, stride.extent);
  }
  if (operand.offset != 0) {
    fields[prefixed(role, "offset")] = std::to_string(operand.offset);
  }
  if (operand.packing == Packing::mn) {
    fields[prefixed(role, "packing")] = "mn";
  }
  if (operand.constant) {
    fields[prefixed(role, "constant")] = "true";
  }
}

void parse_types(const Fields& fields, Problem& problem) {
  problem.a.type = parse_type(find(fields, "a_type").value_or("f32"));
  const auto b_type = find(fields, "b_type");
  problem.b.type = b_type ? parse_type(*b_type) : problem.a.type;
  const auto c_type = find(fields, "c_type");
  problem.c.type =
      c_type ? parse_type(*c_type) : default_output_type(problem.a.type, problem.b.type);
  for (const Role role : {Role::a, Role::b}) {
    problem.operand(role).constant =
        find_choice(fields, prefixed(role, "constant"), {"false", "true", "0", "1"}) % 2 == 1;
  }
}

void parse_layout(const Fields& fields, Problem& problem) {
  const std::string layout = to_lower(find(fields, "layout").value_or("nt"));
  if (layout.size() != 2 || layout.find_first_not_of("ntjh") != std::string::npos) {
    throw InputError(fmt::format(
        "layout must be a letter each for A and B out of n, t, j and h, such as nt, not '{}'",
        layout));
  }
  for (const Role role : {Role::a, Role::b}) {
    const char code = layout[static_cast<size_t>(role)];
    problem.operand(role).transposed = code == 't' || code == 'h';
    problem.operand(role).conjugate = code == 'j' || code == 'h';
  }
  problem.c.transposed = find_choice(fields, "c_layout", {"n", "t"}) == 1;
}

/// The sizes may be given beside the geometry, as `to_fields` gives them, but must agree with it.
Problem parse_convolution_problem(const Fields& fields, const Problem& like) {
  const Problem problem = convolution_problem(parse_convolution(fields), like);
  for (const auto& [key, size] :
       {std::pair{"batch", problem.batch}, {"m", problem.m}, {"n", problem.n}, {"k", problem.k}}) {
    if (find_integer(fields, key).value_or(size) != size) {
      throw InputError(fmt::format("{} is {}, but the convolution makes it {}; leave it out", key,
                                   fields.at(key), size));
    }
  }
  if (like.alpha != 1.0 || like.beta != 0.0) {
    throw InputError("a convolution has an alpha of 1 and a beta of 0");
  }
  for (const auto& [key, value] : fields) {
    const bool places_elements = key.starts_with("ld") || key.ends_with("_offset") ||
                                 key.ends_with("_packing") || key == "c_layout" ||
                                 (key.ends_with("_stride") && key != "conv_stride");
    if (places_elements && !trim(value).empty()) {
      throw InputError(fmt::format("{} does not apply: a convolution's tensors are dense", key));
    }
  }
  return problem;
}

void check_keys(const Fields& fields) {
  static const std::vector<std::string> known = [] {
    std::vector<std::string> keys = workload_columns();
    keys.insert(keys.end(), workload_shorthands().begin(), workload_shorthands().end());
    return keys;
  }();
  for (const auto& entry : fields) {
    if (std::ranges::find(known, entry.first) == known.end()) {
      throw InputError(unknown_name("key", entry.first, known));
    }
  }
}

}  // namespace

const std::vector<std::string>& workload_columns() {
  static const std::vector<std::string> columns = [] {
    std::vector<std::string> names = {"name",   "batch",  "m",      "n",      "k",
                                      "a_type", "b_type", "c_type", "layout", "count",
                                      "model",  "tokens", "alpha",  "beta",   "c_layout"};
    for (const Role role : roles) {
      for (const char* name : {"row_stride", "col_stride", "batch_stride", "offset"}) {
        names.push_back(prefixed(role, name));
      }
      if (role != Role::c) {
        names.push_back(prefixed(role, "packing"));
        names.push_back(prefixed(role, "constant"));
      }
    }
    names.insert(names.end(), convolution_columns.begin(), convolution_columns.end());
    return names;
  }();
  return columns;
}

const std::vector<std::string>& workload_shorthands() {
  static const std::vector<std::string> keys = {"shape", "types", "lda", "ldb", "ldc"};
  return keys;
}

Fields to_fields(const Workload& workload) {
  const Problem& problem = workload.problem;
  Fields fields = {
      {"name", workload.name},
      {"batch", std::to_string(problem.batch)},
      {"m", std::to_string(problem.m)},
      {"n", std::to_string(problem.n)},
      {"k", std::to_string(problem.k)},
      {"layout", layout_of(problem)},
      {"count", std::to_string(workload.count)},
  };
  if (!workload.model.empty()) {
    fields["model"] = workload.model;
  }
  if (workload.tokens) {
    fields["tokens"] = std::to_string(*workload.tokens);
  }
  if (problem.alpha != 1.0) {
    fields["alpha"] = scalar_text(problem.alpha);
  }
  if (problem.beta != 0.0) {
    fields["beta"] = scalar_text(problem.beta);
  }
  if (problem.c.transposed) {
    fields["c_layout"] = "t";
  }
  for (const Role role : roles) {
    fields[prefixed(role, "type")] = to_string(problem.operand(role).type);
    print_storage(problem, role, fields);
  }
  if (problem.convolution) {
    fields.merge(to_fields(*problem.convolution));
  }
  return fields;
}

Workload parse_workload(const Fields& given) {
  check_keys(given);
  const Fields fields = expand_shorthands(given);
  Workload workload;
  workload.name = find(fields, "name").value_or("");
  workload.model = find(fields, "model").value_or("");
  workload.count = find_integer(fields, "count").value_or(1);
  workload.tokens = find_integer(fields, "tokens");
  if (workload.count < 0) {
    throw InputError(fmt::format("count must not be negative: {}", workload.count));
  }
  Problem& problem = workload.problem;
  problem.alpha = parse_scalar(find(fields, "alpha").value_or("1"), "alpha");
  problem.beta = parse_scalar(find(fields, "beta").value_or("0"), "beta");
  parse_types(fields, problem);
  if (describes_convolution(fields)) {
    problem = parse_convolution_problem(fields, problem);
    return workload;
  }
  problem.batch = find(fields, "batch") ? parse_size(fields, "batch", workload.tokens) : 1;
  problem.m = parse_size(fields, "m", workload.tokens);
  problem.n = parse_size(fields, "n", workload.tokens);
  problem.k = parse_size(fields, "k", workload.tokens);
  parse_layout(fields, problem);
  for (const Role role : roles) {
    parse_storage(fields, problem, role);
  }
  validate(problem);
  return workload;
}

Fields expand_shorthands(Fields fields) {
  if (const auto shape = find(fields, "shape")) {
    const std::vector<std::string> sizes = split(to_lower(*shape), 'x');
    if (sizes.size() < 3 || sizes.size() > 4 || std::ranges::count(sizes, "") > 0) {
      throw InputError(fmt::format("shape must be MxNxK or BxMxNxK, not '{}'", *shape));
    }
    const std::array keys = {"batch", "m", "n", "k"};
    for (size_t i = 0; i < sizes.size(); ++i) {
      fields[keys[i + keys.size() - sizes.size()]] = sizes[i] == "d" ? "D" : sizes[i];
    }
  }
  if (const auto types = find(fields, "types")) {
    const std::vector<std::string> names = split(*types, ',');
    if (names.size() > roles.size()) {
      throw InputError(fmt::format("types must be A, A,B or A,B,C, not '{}'", *types));
    }
    for (size_t i = 0; i < names.size(); ++i) {
      fields[prefixed(roles[i], "type")] = names[i];
    }
  }
  fields.erase("shape");
  fields.erase("types");
  return fields;
}

Fields parse_case(std::string_view text) {
  Fields fields;
  std::string key;
  for (const std::string& piece : split(text, ',')) {
    const size_t equals = piece.find('=');
    if (equals == std::string::npos && key == "types") {
      fields[key] += "," + piece;
    } else if (equals != std::string::npos) {
      key = to_lower(trim(piece.substr(0, equals)));
      if (!fields.emplace(key, trim(piece.substr(equals + 1))).second) {
        throw InputError(fmt::format("{} is given twice", key));
      }
    } else if (!piece.empty()) {
      throw InputError(fmt::format("expected key=value, not '{}'", piece));
    }
  }
  check_keys(fields);
  return expand_shorthands(std::move(fields));
}

std::string to_case(const Problem& problem) {
  std::string text = fmt::format("types={},layout={}", types_of(problem), layout_of(problem));
  if (!problem.convolution) {
    text = fmt::format("shape={},{}", to_string(problem.shape()), text);
  }
  const Fields fields = to_fields({.problem = problem});
  const std::vector<std::string>& columns = workload_columns();
  for (auto key = std::ranges::find(columns, "alpha"); key != columns.end(); ++key) {
    if (const auto value = find(fields, *key)) {
      text += fmt::format(",{}={}", *key, *value);
    }
  }
  return text;
}

}  // namespace gemmbench
