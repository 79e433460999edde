#include "harness/cli/history_source.h"

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "reports/dashboard/page.h"
#include "reports/results_file.h"

namespace gemmbench {

void add_source_options(CommandLine& line, std::vector<std::string>& files) {
  line.option("files", "DB | RESULTS.json ...", "A history, or results files", files);
  line.option("--history", "DB", "The same as giving DB alone", files);
}

std::unique_ptr<History> open_source(const std::vector<std::string>& files) {
  if (files.empty()) {
    throw InputError("give a history or results files; see --help");
  }
  if (files.size() == 1 && !to_lower(files[0]).ends_with(".json")) {
    return std::make_unique<History>(files[0], History::Access::existing);
  }
  auto history = std::make_unique<History>();
  for (const std::string& file : files) {
    add_to_show(*history, read_results(file));
  }
  return history;
}

}  // namespace gemmbench
