#include "harness/gemm/result_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

Value to_value(const std::string& text) {
  return text.empty() ? Value{} : Value{text};
}
Value to_value(bool flag) {
  return flag;
}
Value to_value(Mode mode) {
  return std::string(to_string(mode));
}
Value to_value(Stage stage) {
  return std::string(to_string(stage));
}
Value to_value(Status status) {
  return std::string(to_string(status));
}

template <class T>
Value to_value(const std::optional<T>& measured) {
  return measured ? Value{*measured} : Value{};
}

double number_in(const Value& value) {
  const std::optional<double> number = as_number(value);
  if (!number || !std::isfinite(*number)) {
    throw InputError(fmt::format("expected a number, not '{}'", to_string(value)));
  }
  return *number;
}

void assign(std::string& member, const Value& value) {
  member = to_string(value);
}
void assign(double& member, const Value& value) {
  member = number_in(value);
}
void assign(Mode& member, const Value& value) {
  member = parse_mode(to_string(value));
}
void assign(Stage& member, const Value& value) {
  member = parse_stage(to_string(value));
}
void assign(Status& member, const Value& value) {
  member = parse_status(to_string(value));
}

void assign(int64_t& member, const Value& value) {
  const auto* whole = std::get_if<int64_t>(&value);
  member = whole != nullptr ? *whole : std::llround(number_in(value));
}

void assign(bool& member, const Value& value) {
  const auto* flag = std::get_if<bool>(&value);
  member = flag != nullptr ? *flag : number_in(value) != 0;
}

template <class T>
void assign(std::optional<T>& member, const Value& value) {
  member.reset();
  if (!std::holds_alternative<std::monostate>(value)) {
    assign(member.emplace(), value);
  }
}

template <class T>
ResultColumn column(std::string_view name, T Result::* member, std::string_view help,
                    std::string_view metric = "", double factor = 1) {
  return {name,
          help,
          metric,
          factor,
          [member](const Result& result) { return to_value(result.*member); },
          [member](Result& result, const Value& value) { assign(result.*member, value); }};
}

/// A column that few backends fill, and whose value is therefore kept in `extra`.
ResultColumn rare_column(const char* name, std::string_view help, std::string_view metric) {
  const auto get = [name](const Result& result) {
    const auto found = result.extra.find(name);
    return found == result.extra.end() ? Value{} : Value{found->second};
  };
  const auto set = [name](Result& result, const Value& value) {
    result.extra.erase(name);
    if (!std::holds_alternative<std::monostate>(value)) {
      result.extra.emplace(name, number_in(value));
    }
  };
  return {name, help, metric, 1, get, set};
}

void add_verdict_columns(std::vector<ResultColumn>& to) {
  to.insert(to.end(),
            {
                column("backend", &Result::backend, "The backend"),
                column("device", &Result::device, "The device's name"),
                column("mode", &Result::mode, "hardware, emulated or compile-only"),
                column("kernel", &Result::kernel, "The kernel that ran, with its configuration"),
                column("status", &Result::status, "The verdict"),
                column("expected", &Result::expected, "Why this case is known to fail"),
                column("stage", &Result::stage, "The last stage that was begun"),
                column("message", &Result::message, "Why the case did not pass"),
                column("checked_shape", &Result::checked_shape,
                       "The smaller shape that was checked in its place"),
            });
}

void add_headline_columns(std::vector<ResultColumn>& to) {
  to.insert(
      to.end(),
      {
          column("compile_s", &Result::compile_s, "Wall time of a cold compile", "compile_seconds"),
          column("compile_peak_bytes", &Result::compile_peak_bytes, "The compiler's peak memory",
                 "compile_peak_bytes"),
          column("ir_lines", &Result::ir_lines, "Lines of IR", "ir_lines"),
          column("binary_bytes", &Result::binary_bytes, "Size of the binary", "binary_bytes"),
          column("load_s", &Result::load_s, "Time of the first load", "load_seconds"),
          column("prepare_s", &Result::prepare_s, "Time to prepack the constant operand",
                 "prepare_seconds"),
          column("time_s", &Result::time_s, "Median time of a launch", "kernel_seconds"),
          column("gflops", &Result::gflops, "Useful operations a second", "throughput_flops", 1e9),
          column("effective_bits", &Result::effective_bits,
                 "Measured precision of the accumulation", "effective_binary_digits"),
          column("gbytes_per_s", &Result::gbytes_per_s, "Least memory traffic a second",
                 "throughput_bytes_per_second", 1e9),
          column("roofline_percent", &Result::roofline_percent, "Share of the device's roofline",
                 "roofline_ratio", 0.01),
          column("time_spread", &Result::time_spread,
                 "Interquartile range of the times over their median", "kernel_spread_ratio"),
          column("samples", &Result::samples, "Launches that were timed"),
          column("cache", &Result::cache, "State of the caches before each timed launch"),
          column("contract", &Result::contract, "The precision that the kernel declares"),
      });
}

void add_binary_columns(std::vector<ResultColumn>& to) {
  to.insert(
      to.end(),
      {
          column("compile_cpu_s", &Result::compile_cpu_s, "CPU time of a cold compile",
                 "compile_cpu_seconds"),
          column("ir_bytes", &Result::ir_bytes, "Size of the IR", "ir_bytes"),
          column("instructions", &Result::instructions, "Instructions in the binary",
                 "instructions"),
          column("matrix_instructions", &Result::matrix_instructions,
                 "Matrix instructions in the binary", "matrix_instructions"),
          column("registers", &Result::registers, "Vector registers of a thread", "registers"),
          column("spills", &Result::spills, "Spilled registers", "spills"),
          column("local_memory_bytes", &Result::local_memory_bytes,
                 "LDS, shared memory or L1 in use", "local_memory_bytes"),
          column("binary_hash", &Result::binary_hash, "Hash of the binary"),
          column("binary_source", &Result::binary_source, "Where the binary came from"),
          column("reload_s", &Result::reload_s, "Time of a repeated load", "reload_seconds"),
          column("first_launch_s", &Result::first_launch_s, "Wall time of the first launch",
                 "first_launch_seconds"),
          rare_column("front_end_s", "The part of a compile from source to IR",
                      "front_end_seconds"),
          rare_column("back_end_s", "The part of a compile from IR to native code",
                      "back_end_seconds"),
          rare_column("jit_s", "The driver's time to load the kernel as IR", "jit_seconds"),
          rare_column("native_load_s", "The driver's time to load it as native code",
                      "native_load_seconds"),
      });
}

void add_context_columns(std::vector<ResultColumn>& to) {
  to.insert(
      to.end(),
      {
          column("legal_as_is", &Result::legal_as_is,
                 "Whether the device takes the shape without a plan around it", "legal_as_is"),
          column("illegal_reason", &Result::illegal_reason, "Why it does not"),
          column("plan", &Result::plan, "How the kernel runs the problem"),
          column("launches", &Result::launches, "Launches in the plan", "launches"),
          column("waste", &Result::waste, "Share of the plan's work that is padding or splitting",
                 "waste_ratio"),
          column("time_bound_s", &Result::time_bound_s,
                 "A model's lower bound on the time; not a measurement"),
          column("target", &Result::target, "The architecture"),
          column("default_kernel", &Result::default_kernel, "Whether the backend chose the kernel"),
          column("prepacked", &Result::prepacked,
                 "Whether the constant operand was rearranged beforehand"),
          column("kernel_version", &Result::kernel_version, "Version of the kernel's library"),
          column("compiler_version", &Result::compiler_version, "Version of the compiler"),
          column("driver_version", &Result::driver_version, "Version of the driver"),
          column("diagnosis", &Result::diagnosis, "Where a wrong result is wrong"),
          column("rerun", &Result::rerun, "A command that runs this case alone"),
      });
}

}  // namespace

std::span<const ResultColumn> result_columns() {
  static const std::vector<ResultColumn> columns = [] {
    std::vector<ResultColumn> all;
    add_verdict_columns(all);
    add_headline_columns(all);
    add_binary_columns(all);
    add_context_columns(all);
    return all;
  }();
  return columns;
}

const ResultColumn* find_result_column(std::string_view name) {
  const auto columns = result_columns();
  const auto found = std::ranges::find(columns, name, &ResultColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

void set_field(Result& result, std::string_view name, const Value& value) {
  try {
    if (const ResultColumn* known = find_result_column(name)) {
      known->set(result, value);
    } else {
      result.extra[std::string(name)] = number_in(value);
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

std::optional<double> as_number(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    return static_cast<double>(*whole);
  }
  const auto* real = std::get_if<double>(&value);
  return real == nullptr ? std::nullopt : std::optional(*real);
}

std::string to_string(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "";
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

}  // namespace gemmbench
