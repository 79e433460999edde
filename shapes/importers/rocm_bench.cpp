#include "shapes/importers/rocm_bench.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/logged_gemm.h"

namespace gemmbench {
namespace {

/// What the function's name and the program say of a call.
struct Function {
  bool is_lt = false;
  bool is_batched = false;
  bool is_strided = false;
  bool has_d = false;  ///< its output is D, and C is only read
  std::string precision;
};

/// Flags that ask for more than a GEMM, and what to call it.
constexpr auto epilogues = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bias_vector", "bias"},
    {"activation_type", "activation"},
    {"gradient", "gradient"},
    {"use_e", "auxiliary output"},
    {"scaleC", "output scales"},
    {"scaleAlpha_vector", "output scales"},
    {"amaxD", "amax"},
    {"swizzleA", "swizzled storage"},
    {"swizzleB", "swizzled storage"},
});

std::string type_name(std::string_view given, bool is_lt) {
  static const std::map<std::string, std::string, std::less<>> names = {{"h", "f16"},
                                                                        {"s", "f32"},
                                                                        {"d", "f64"},
                                                                        {"c", "c32"},
                                                                        {"z", "c64"},
                                                                        {"i", "i32"},
                                                                        {"f32_c", "c32"},
                                                                        {"f64_c", "c64"},
                                                                        {"f8", "e4m3fn"},
                                                                        {"bf8", "e5m2"},
                                                                        {"f8_fnuz", "e4m3fnuz"},
                                                                        {"bf8_fnuz", "e5m2fnuz"},
                                                                        {"f6", "e2m3"},
                                                                        {"bf6", "e3m2"},
                                                                        {"f4", "e2m1"},
                                                                        {"xf32", "f32"}};
  static const RE2 spelling(R"([hsdczi]|i8|(?:b?f|[iu]|xf)\d+\w*_[rc])");
  std::string name = to_lower(given);
  if (!RE2::FullMatch(name, spelling)) {
    throw InputError(fmt::format("a type must be such as f16_r or s, not '{}'", given));
  }
  name = replace_all(name, "_r", "");
  if (!is_lt && (name == "f8" || name == "bf8")) {
    name += "_fnuz";  // rocBLAS has only ever had the 8-bit floats of gfx942.
  }
  const auto found = names.find(name);
  return found == names.end() ? name : found->second;
}

/// Nothing if it is not a GEMM. The name may be that of the C function: rocblas_sgemm_batched.
std::optional<Function> find_function(const Flags& flags, bool is_lt) {
  const std::string name = to_lower(flags.text("function", is_lt ? "matmul" : ""));
  if (name == "matmul") {
    return Function{true, true, true, true, std::string(flags.text("precision", "f16_r"))};
  }
  static const RE2 gemm(
      R"((?:(?:roc|hip)blas_?)?([hsdcz]?)gemm(_strided)?(_batched)?(_ex3?)?(?:_64)?)");
  std::string letter;
  std::string strided;
  std::string batched;
  std::string ex;
  if (!RE2::FullMatch(name, gemm, &letter, &strided, &batched, &ex)) {
    return std::nullopt;
  }
  return Function{false, !batched.empty(), !strided.empty(), !ex.empty(),
                  letter.empty() ? std::string(flags.text("precision", "f32_r")) : letter};
}

/// Reads one GEMM of a call. A grouped call repeats the flags of sizes and strides for each.
class GemmReader {
 public:
  GemmReader(const Flags& flags, const Function& function, size_t group, Reading& reading)
      : flags_(flags), function_(function), group_(group), reading_(reading) {}

  LoggedGemm read() const {
    LoggedGemm gemm;
    gemm.shape = {function_.is_batched ? flags_.integer("batch_count", 1) : 1,
                  size("m").value_or(128), size("n").value_or(128), size("k").value_or(128)};
    gemm.a = blas_operand(input_type("a_type", "scaleA"), flags_.text("transA", "N"));
    gemm.b = blas_operand(input_type("b_type", "scaleB"), flags_.text("transB", "N"));
    gemm.c = blas_operand(type(output("d_type", "c_type")), "N");
    const auto& [batch, m, n, k] = gemm.shape;
    read_strides(gemm.a, m, k, "lda", "stride_a", !function_.is_lt);
    read_strides(gemm.b, k, n, "ldb", "stride_b", !function_.is_lt);
    read_strides(gemm.c, m, n, output("ldd", "ldc"), output("stride_d", "stride_c"), false);
    const bool is_complex = gemm.c.type.starts_with('c');
    gemm.alpha = scalar("alpha", "1", is_complex ? "alphai" : "");
    gemm.beta = scalar("beta", "0", is_complex ? "betai" : "");
    const bool differs = type("c_type") != gemm.c.type || size("ldc") != size(output("ldd", "ldc"));
    if (differs && parse_number(flags_.text("beta", "0"), "beta") != 0) {
      reading_.left_out.insert("a C that is stored unlike D");
    }
    return gemm;
  }

 private:
  std::string_view output(std::string_view of_d, std::string_view of_c) const {
    return function_.has_d && flags_.find(of_d) ? of_d : of_c;
  }

  std::optional<int64_t> size(std::string_view name) const {
    const std::vector<std::string_view> values = flags_.all(name);
    if (values.empty()) {
      return std::nullopt;
    }
    return parse_integer(values[std::min(group_, values.size() - 1)], name);
  }

  std::string type(std::string_view name) const {
    return type_name(flags_.text(name, function_.precision), function_.is_lt);
  }

  std::string input_type(std::string_view name, std::string_view scale) const {
    const std::string_view mode = flags_.find(scale).value_or("0");
    if (mode == "1001") {
      reading_.left_out.insert("swizzled storage");
    }
    if (const bool is_nv = mode == "6"; is_nv || mode == "3" || mode == "1001") {
      if (const auto scaled =
              block_scaled(type(name), is_nv ? "e4m3fn" : "e8m0", is_nv ? 16 : 32)) {
        return *scaled;
      }
    }
    if (flags_.is_on(scale)) {
      reading_.left_out.insert("input scales");
    }
    return type(name);
  }

  std::string scalar(std::string_view name, std::string_view otherwise,
                     std::string_view imaginary) const {
    const double real = parse_number(flags_.text(name, otherwise), name);
    return fmt::format("{}{:+}i", real, parse_number(flags_.text(imaginary, "0"), imaginary));
  }

  /// The programs raise a stride that is too small, except that batches of A and B may overlap in
  /// rocBLAS, and in hipBLASLt under any_stride.
  void read_strides(LoggedOperand& operand, int64_t rows, int64_t cols, std::string_view leading,
                    std::string_view stride, bool may_overlap) const {
    const auto [inner, outer] = operand.transposed ? std::pair(rows, cols) : std::pair(cols, rows);
    const int64_t least_leading = std::max<int64_t>(inner, 1);
    if (size(leading).value_or(0) > least_leading) {
      operand.leading = size(leading);
    }
    const std::optional<int64_t> given = function_.is_strided ? size(stride) : std::nullopt;
    const bool is_input = stride == "stride_a" || stride == "stride_b";
    if (given && (may_overlap || (is_input && flags_.is_on("any_stride")) ||
                  *given >= checked_product(operand.leading.value_or(least_leading), outer))) {
      operand.batch_stride = given;
    } else if (given && flags_.integer("batch_count", 1) > 1) {
      reading_.left_out.insert("a batch stride that is too small, which the program raises too");
    }
  }

  const Flags& flags_;
  const Function& function_;
  size_t group_;
  Reading& reading_;
};

void read_call(const Flags& flags, bool is_lt, Reading& reading) {
  const std::optional<Function> function = find_function(flags, is_lt);
  if (flags.find("yaml") || flags.find("help") || !function) {
    reading = {.skipped = flags.find("yaml") ? "a command that runs a YAML file; give that" : ""};
    return;
  }
  for (const auto& [flag, what] : epilogues) {
    if (flags.is_on(flag)) {
      reading.left_out.emplace(what);
    }
  }
  if (to_lower(flags.text("compute_type")).find("xf32") != std::string::npos) {
    reading.left_out.insert("computing in xf32");
  }
  reading.calls = flags.integer("call_count", 1);
  const size_t groups =
      std::max({flags.all("m").size(), flags.all("n").size(), flags.all("k").size()});
  if (!function->is_lt || groups < 2) {
    add_row(GemmReader(flags, *function, SIZE_MAX, reading).read(), reading);
    return;
  }
  reading.left_out.insert("grouping");
  for (size_t group = 0; group < groups; ++group) {
    add_row(GemmReader(flags, *function, group, reading).read(), reading);
  }
}

/// Where the program's name starts, in a line that runs it.
std::optional<size_t> find_program(std::string_view line) {
  // Scripts keep the program's path in a variable.
  if ((line.starts_with('$') && !line.starts_with("$ ")) || line.starts_with("\"$")) {
    static const RE2 variable(R"(^"?\$[{}\w]+"?[ \t]+(?:-[^#|;>&`]*)?(?:-f|--function)[ \t]+gemm)",
                              RE2::Latin1);
    if (RE2::PartialMatch({line.data(), line.size()}, variable)) {
      return 0;
    }
  }
  constexpr std::string_view suffix = "-bench";
  for (size_t at = line.find(suffix); at != std::string_view::npos;
       at = line.find(suffix, at + 1)) {
    for (const std::string_view library : {"hipblaslt", "rocblas", "hipblas"}) {
      if (!line.substr(0, at).ends_with(library)) {
        continue;
      }
      // The name may end in .exe or a quote. With no flag after it, it is only being mentioned.
      const size_t flag = line.find_first_not_of(".exe\"' \t", at + suffix.size());
      if (flag != std::string_view::npos && line[flag] == '-' &&
          (line[flag - 1] == ' ' || line[flag - 1] == '\t')) {
        return at - library.size();
      }
    }
  }
  return std::nullopt;
}

/// Removes all up to the end of the next command from `line`, and a comment that follows.
std::optional<std::string_view> next_command(std::string_view& line) {
  const std::optional<size_t> start = find_program(line);
  if (!start) {
    return std::nullopt;
  }
  const std::string_view command = first_command(line.substr(*start));
  line.remove_prefix(*start + command.size());
  line.remove_prefix(std::min(line.find_first_not_of(";& \t"), line.size()));
  line = line.substr(0, line.find('#'));
  return command;
}

}  // namespace

const FlagTable& rocm_flags() {
  static const FlagTable table(
      {"function f rocblas_function",
       "precision r",
       "m M sizem",
       "n N sizen",
       "k K sizek",
       "transA transposeA",
       "transB transposeB",
       "batch_count batch",
       "call_count",
       "a_type",
       "b_type",
       "c_type",
       "d_type",
       "compute_type",
       "lda",
       "ldb",
       "ldc",
       "ldd",
       "stride_a",
       "stride_b",
       "stride_c",
       "stride_d",
       "any_stride",
       "alpha",
       "alphai",
       "beta",
       "betai",
       "scaleA",
       "scaleB",
       "scaleC scaleD scaleE",
       "scaleAlpha_vector",
       "amaxD amaxScaleA amaxScaleB",
       "swizzleA",
       "swizzleB",
       "bias_vector",
       "activation_type activation",
       "gradient",
       "use_e",
       "yaml data",
       "help h version"},
      "i iters j cold_iters v verify t test norm_check unit_check allclose_check timing name "
      "category initialization init device algo algo_method api api_method solution_index "
      "requested_solution requested_solution_num flags atomics_mode atomics_allowed "
      "atomics_not_allowed workspace workspace_size user_allocated_workspace rotating flush "
      "flush_batch_count flush_memory_size use_gpu_timer print_kernel_info log_function_name "
      "log_datatype scale_type bias_type bias_source aux_type lde stride_e activation_arg1 "
      "activation_arg2 compute_input_typeA compute_input_typeB composite_compute_type math_mode "
      "grouped_gemm use_user_args c_equal_d outofplace splitk wgm HMM skip_slow_solution_ratio "
      "function_filter gpu_arch  kernel_name solution_name incx incy pointer_mode_host "
      "pointer_mode_device");
  return table;
}

std::optional<std::string_view> find_rocm_command(std::string_view line) {
  const std::optional<std::string_view> first = next_command(line);
  if (!first) {
    return std::nullopt;
  }
  std::string_view last = *first;
  while (const auto next = next_command(line)) {
    last = *next;
  }
  return std::string_view(first->begin(), last.end());
}

std::string rocm_command_essence(std::string_view call) {
  const bool is_one = first_command(call).size() == call.size();
  return is_one ? rocm_flags().without_ignored(call) : std::string(call);
}

void read_rocm_command(std::string_view call, Reading& reading) {
  while (const auto command = next_command(call)) {
    const std::string_view arguments = command->substr(command->find_first_of(" \t") + 1);
    Reading one;
    read_call(Flags::from_command(arguments, rocm_flags(), one), command->starts_with("hipblaslt"),
              one);
    std::ranges::move(one.rows, std::back_inserter(reading.rows));
    reading.left_out.merge(one.left_out);
    reading.skipped = one.skipped.empty() ? reading.skipped : one.skipped;
    reading.calls = one.calls;
  }
}

std::optional<std::string_view> find_rocm_profile(std::string_view line) {
  const size_t brace = line.find('{');
  if (brace == std::string_view::npos || !trim(line.substr(0, brace)).ends_with('-')) {
    return std::nullopt;
  }
  const size_t closing = line.find('}', brace);
  const std::string_view map =
      line.substr(brace, closing == std::string_view::npos ? closing : closing + 1 - brace);
  return map.find("function") == std::string_view::npos ? std::nullopt : std::optional(map);
}

void read_rocm_profile(std::string_view call, Reading& reading) {
  if (const std::string text = to_lower(call);
      text.find("gemm") != std::string::npos || text.find("matmul") != std::string::npos) {
    read_rocm_keys(Flags::from_flow_map(call, rocm_flags(), reading), reading);
  }
}

void read_rocm_keys(const Flags& flags, Reading& reading) {
  read_call(flags, false, reading);
}

}  // namespace gemmbench
