#include "harness/gemm/result.h"

#include <algorithm>
#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr auto mode_names =
    std::to_array<std::string_view>({"hardware", "emulated", "compile-only"});
constexpr auto stage_names =
    std::to_array<std::string_view>({"plan", "compile", "load", "check", "time"});
constexpr auto status_names = std::to_array<std::string_view>(
    {"pass", "compiled", "unsupported", "wrong", "compile-error", "load-error", "crash", "timeout",
     "out-of-memory", "over-budget"});

template <class Enum, size_t Count>
Enum parse(const std::array<std::string_view, Count>& names, std::string_view what,
           std::string_view name) {
  const auto found = std::ranges::find(names, to_lower(trim(name)));
  if (found == names.end()) {
    throw InputError(unknown_name(what, name, {names.begin(), names.end()}));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view to_string(Mode mode) {
  return mode_names.at(static_cast<size_t>(mode));
}
std::string_view to_string(Stage stage) {
  return stage_names.at(static_cast<size_t>(stage));
}
std::string_view to_string(Status status) {
  return status_names.at(static_cast<size_t>(status));
}

Mode parse_mode(std::string_view name) {
  return parse<Mode>(mode_names, "mode", name);
}
Stage parse_stage(std::string_view name) {
  return parse<Stage>(stage_names, "stage", name);
}
Status parse_status(std::string_view name) {
  return parse<Status>(status_names, "status", name);
}

bool is_failure(Status status) {
  return status != Status::pass && status != Status::compiled && status != Status::unsupported;
}

}  // namespace gemmbench
