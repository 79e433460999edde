#include "harness/cli/config_sweep.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "backends/support/shared_library.h"
#include "harness/cli/note.h"
#include "harness/cli/sweep_lines.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/kernels/kernel_name.h"
#include "reports/printable.h"

namespace gemmbench {
namespace {

constexpr const char* default_kernel = "igemm";

std::string describe_lines(const std::set<int64_t>& lines) {
  const std::vector<int64_t> all(lines.begin(), lines.end());
  const size_t shown = std::min<size_t>(all.size(), 12);
  return fmt::format("line{} {}{}", all.size() > 1 ? "s" : "",
                     fmt::join(std::span(all).first(shown), ", "),
                     shown < all.size() ? ", ..." : "");
}

std::string chosen_kernel(const RunSettings& settings) {
  if (!settings.tuning_file.empty()) {
    throw InputError("--config cannot be combined with --tuning; run its winner with --kernel");
  }
  const KernelName name(settings.kernels.empty() ? default_kernel : settings.kernels[0]);
  if (settings.kernels.size() > 1 || name.base == "all" || !name.parameters.empty()) {
    throw InputError("--config chooses the configurations, so --kernel can only name one recipe");
  }
  return name.base;
}

double number_in(const char* variable) {
  const std::string text = environment_variable(variable);
  const double number = text.empty() ? 0 : parse_number(text, variable);
  if (!(number >= 0 && number < 1e6)) {
    throw InputError(fmt::format("{} must be from 0 to a million, not {}", variable, text));
  }
  return number;
}

/// The name of the entry point says what it was compiled for.
Tiling tiling_in_binary(const std::string& file) {
  static const RE2 entry(
      R"(igemm_(fwd|bwd|wrw)_\w+?_BM(\d+)_BN(\d+)_BK(\d+)_WM(\d+)_WN(\d+)_SIDE(\d+)_SPLIT(\d))",
      RE2::Latin1);
  constexpr uintmax_t max_bytes = 64 << 20;
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(file, error);
  if (error) {
    throw InputError(fmt::format("IGEMM_HSACO: cannot read {}: {}", file, error.message()));
  }
  std::string bytes(std::min(size, max_bytes), '\0');
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  Tiling tiling;
  std::string direction;
  int split = 0;
  auto& [m, n, k] = tiling.block;
  auto& [wave_m, wave_n] = tiling.wave;
  if (!RE2::PartialMatch(bytes, entry, &direction, &m, &n, &k, &wave_m, &wave_n, &tiling.side,
                         &split)) {
    throw InputError(fmt::format(
        "IGEMM_HSACO: {} is not a code object that gemmbench made; --keep DIR leaves those", file));
  }
  tiling.direction = parse_direction(direction);
  tiling.splits_k = split != 0;
  return tiling;
}

}  // namespace

ConfigSweep::ConfigSweep(const std::string& file, std::span<const Workload> workloads,
                         RunSettings& settings)
    : file_(file),
      kernel_(chosen_kernel(settings)),
      clock_mhz_(number_in("IGEMM_SCLK_MHZ")),
      logs_fastest_(number_in("IGEMM_LOG_FASTEST_CONFIG") != 0) {
  Input input(file);
  content_ = read_tilings(input);
  note_idle_parts();
  if (const std::string binary = environment_variable("IGEMM_HSACO"); !binary.empty()) {
    prebuilt_ = tiling_in_binary(binary);
    add_binary_source(kernel_of(*prebuilt_) + "=" + binary, settings.binary_sources);
  }
  settings.kernels.clear();
  for (const Tiling& tiling : content_.tilings) {
    const auto applies = [&](const Workload& one) { return !find_mismatch(tiling, one.problem); };
    if (std::ranges::any_of(workloads, applies) &&
        std::ranges::count(settings.kernels, kernel_of(tiling)) == 0) {
      settings.kernels.push_back(kernel_of(tiling));
    }
  }
  // Each workload still needs a case, to carry the reasons.
  if (settings.kernels.empty()) {
    settings.kernels = {prebuilt_ ? kernel_of(*prebuilt_) : kernel_};
  }
}

std::string ConfigSweep::kernel_of(const Tiling& tiling) const {
  return KernelName(kernel_, tiling.configuration()).text();
}

void ConfigSweep::note_idle_parts() const {
  if (!content_.idle_keys.empty()) {
    print_note(printable_line(
        fmt::format("{}: no effect here: {}", file_, fmt::join(content_.idle_keys, ", "))));
  }
  std::set<std::tuple<Direction, std::string, std::string, std::string>> seen;
  std::set<int64_t> repeats;
  for (const Tiling& one : content_.tilings) {
    if (one.flaw.empty() &&
        !seen.emplace(one.direction, one.precision, one.layout, one.configuration()).second) {
      repeats.insert(one.line);
    }
  }
  if (!repeats.empty()) {
    print_note(
        printable_line(fmt::format("{}, {}: the same kernel as an earlier one, so it runs once",
                                   file_, describe_lines(repeats))));
  }
}

std::optional<std::string> ConfigSweep::find_mismatch(const Tiling& tiling,
                                                      const Problem& problem) const {
  std::optional<std::string> reason = tiling.find_mismatch(problem);
  if (!reason && prebuilt_ &&
      (prebuilt_->direction != tiling.direction || kernel_of(*prebuilt_) != kernel_of(tiling))) {
    reason = fmt::format("IGEMM_HSACO holds only {} for {}", kernel_of(*prebuilt_),
                         to_string(prebuilt_->direction));
  }
  return reason;
}

std::string ConfigSweep::describe_mismatches(const Problem& problem) const {
  std::map<std::string, std::multiset<int64_t>> lines_for;
  for (const Tiling& tiling : content_.tilings) {
    if (const auto reason = find_mismatch(tiling, problem)) {
      lines_for[*reason].insert(tiling.line);
    }
  }
  std::vector<std::string> reasons;
  reasons.reserve(lines_for.size());
  for (const auto& [reason, lines] : lines_for) {
    reasons.push_back(fmt::format("{}, {} ({} of {} configurations): {}", file_,
                                  describe_lines({lines.begin(), lines.end()}), lines.size(),
                                  content_.tilings.size(), reason));
  }
  return fmt::format("{}", fmt::join(reasons, "\n"));
}

void ConfigSweep::select(std::span<const Case> planned, std::vector<Case>& cases) const {
  const Result& first = planned[0].result;
  std::map<std::string, int64_t> line_of;
  for (const Tiling& tiling : content_.tilings) {
    if (!find_mismatch(tiling, first.workload.problem)) {
      line_of.emplace(kernel_of(tiling), tiling.line);
    }
  }
  for (const Case& each : planned) {
    if (const auto found = line_of.find(each.kernel); found != line_of.end()) {
      cases.emplace_back(each).result.extra["config_line"] = static_cast<double>(found->second);
    } else if (each.kernel.empty()) {
      // The backend has refused the problem as a whole.
      cases.push_back(each);
      return;
    }
  }
  if (std::string reasons = describe_mismatches(first.workload.problem); !reasons.empty()) {
    cases.push_back({.result = {.workload = first.workload,
                                .backend = first.backend,
                                .device = first.device,
                                .target = first.target,
                                .mode = first.mode,
                                .kernel = KernelName(kernel_).shortened().text(),
                                .status = Status::unsupported,
                                .message = std::move(reasons),
                                .cache = first.cache},
                     .settled = true,
                     .backend = planned[0].backend});
  }
}

std::vector<Case> ConfigSweep::plan(Supervisor& supervisor,
                                    std::span<const Workload> workloads) const {
  std::vector<Case> planned;
  try {
    planned = supervisor.plan(workloads);
  } catch (const InputError& error) {
    if (kernel_ != default_kernel) {
      throw;
    }
    throw InputError(
        fmt::format("--config needs a --backend with the kernel {}: {}", kernel_, error.what()));
  }
  std::vector<Case> cases;
  for (auto row = planned.begin(); row != planned.end();) {
    const auto end = std::find_if(row, planned.end(), [&](const Case& each) {
      return !is_same_row(each.result, row->result);
    });
    select({row, end}, cases);
    row = end;
  }
  return cases;
}

void ConfigSweep::annotate(Result& result) const {
  const auto peak = result.extra.find("peak_flops_per_cycle");
  if (peak == result.extra.end() || !result.gflops) {
    return;
  }
  double& clock_mhz = result.extra["clock_mhz"];
  clock_mhz = clock_mhz_ > 0 ? clock_mhz_ : clock_mhz;
  if (clock_mhz > 0) {
    result.extra["efficiency_percent"] =
        100 * *result.gflops * 1e9 / (peak->second * clock_mhz * 1e6);
  }
}

std::string ConfigSweep::describe(const Run& run) const {
  return sweep_lines(run, logs_fastest_);
}

}  // namespace gemmbench
