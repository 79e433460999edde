#include "backends/aie/keep.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>

#include "backends/aie/legality.h"
#include "backends/aie/mlir.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/gemm/workload.h"

namespace gemmbench::aie {
namespace {

namespace fs = std::filesystem;

/// The hash tells apart cases that differ in strides and the like.
std::string folder_name(const Array& array, const std::string& kernel, const Problem& problem) {
  std::string name =
      fmt::format("aie-{}-{}-{}-{}-{:08x}", array.name, to_string(problem.shape()),
                  types_of(problem), layout_of(problem),
                  static_cast<uint32_t>(std::hash<std::string>()(kernel + to_case(problem))));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return name;
}

void save(const fs::path& file, const std::string& text) {
  std::error_code reported_below;
  fs::create_directories(file.parent_path(), reported_below);
  if (!(std::ofstream(file) << text << std::flush)) {
    throw InputError(fmt::format("--keep: cannot write {}", file.string()));
  }
}

/// Saves each pass's MLIR, and returns a line for each.
std::string save_passes(const fs::path& folder, const Schedule& schedule) {
  std::string lines;
  int piece = 0;
  for (const LaunchKind& kind : schedule.passes()) {
    const Problem launch = problem_of_launch(kind);
    const std::string file = fmt::format("launch-{}.mlir", to_string(launch.shape()));
    save(folder / file, to_mlir(launch).value());
    lines += fmt::format("pass {}: {:.0f} x {}, for that piece of B and {} of A\n", piece,
                         schedule.chunks(), file, schedule.split.a_pieces_in_pass(piece));
    ++piece;
  }
  return lines;
}

}  // namespace

void keep_case(const std::string& keep_dir, const Array& array, const std::string& kernel,
               const Problem& problem, const Schedule* schedule) {
  if (keep_dir.empty()) {
    return;
  }
  const fs::path folder = fs::path(keep_dir) / folder_name(array, kernel, problem);
  if (const std::optional<std::string> mlir = to_mlir(problem)) {
    save(folder / "as-is.mlir", *mlir);
  }
  const std::vector<std::string> reasons = illegal_reasons(array, problem);
  std::string text = fmt::format(
      "case: --case {}\ntarget: {}\nkernel: {}\nlegal for whole_array as it stands: {}{}\n",
      shell_quote(to_case(problem)), array.name, kernel,
      reasons.empty() ? "yes" : "no: ", fmt::join(reasons, "; "));
  if (schedule == nullptr) {
    text += "plan: one launch on the operands as they are\n";
  } else {
    const bool tiled = schedule->tiling.fixed_rows == 0;
    text += fmt::format("plan: {}\n", tiled ? describe(*schedule, problem)
                                            : describe_host_side(*schedule, problem));
    text += save_passes(folder, *schedule);
  }
  save(folder / "plan.txt", text);
}

}  // namespace gemmbench::aie
