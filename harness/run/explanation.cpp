#include "harness/run/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "harness/check/findings.h"

namespace gemmbench {
namespace {

/// Readable, safe as one name in a path, and different for each case.
std::string folder_name(const Result& result) {
  const Problem& problem = result.workload.problem;
  std::string name = fmt::format("{}-{:.60}-{}-{}", result.backend, result.kernel,
                                 to_string(problem.shape()), types_of(problem));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  const size_t identity = std::hash<std::string>()(result.kernel + to_case(problem));
  return fmt::format("{}-{:08x}", name, static_cast<uint32_t>(identity));
}

std::string dump(Verification& verification, const std::filesystem::path& folder) {
  try {
    verification.dump(folder);
    return fmt::format("saved: {}", folder.string());
  } catch (const std::exception& error) {
    return fmt::format("not saved: {}", error.what());
  }
}

}  // namespace

void explain(const Verdict& verdict, Verification& verification, const CheckOptions& options,
             Result& result, const std::function<void()>& save) {
  const auto record_fills = [&](const std::string& letters) {
    for (const char letter : letters) {
      result.extra[fmt::format("{}{}", caught_by_prefix, letter)] = 1;
    }
  };
  record_fills(options.survey ? verdict.fill : "");
  if (verification.findings().right()) {
    result.diagnosis = "kept answer: its results are right, but its time is not that of a product";
    return;
  }
  // Left to itself, a run makes as many exact passes as it has time for.
  if (const int earlier = verification.findings().earlier_passes;
      earlier > 0 && options.repeat == 0) {
    result.rerun += fmt::format(" --repeat {}", earlier + 1);
  }
  save();
  if (!options.dump_dir.empty()) {
    result.diagnosis =
        dump(verification, std::filesystem::path(options.dump_dir) / folder_name(result));
    save();
  }
  try {
    result.diagnosis.insert(0, verification.diagnose() + (result.diagnosis.empty() ? "" : "\n"));
    if (options.survey && verdict.fill != timed_letter) {
      save();
      record_fills(verification.survey());
    }
  } catch (const std::exception& error) {
    result.diagnosis +=
        fmt::format("{}a later launch: {}", result.diagnosis.empty() ? "" : "\n", error.what());
  }
}

}  // namespace gemmbench
