#include "reports/output.h"

#include <fmt/format.h>

#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "reports/atomic_file.h"
#include "reports/csv.h"
#include "reports/dashboard/page.h"
#include "reports/junit.h"
#include "reports/markdown.h"
#include "reports/prometheus.h"
#include "reports/results_file.h"
#include "reports/series.h"

namespace gemmbench {
namespace {

struct Writer {
  std::string_view extension;
  std::string (*render)(const Run&);
};

constexpr auto writers = std::to_array<Writer>({
    {".json", results_json},
    {".csv", results_csv},
    {".md", results_markdown},
    {".xml", results_junit},
    {".prom", results_prometheus},
    {".html", results_html},
});

const Writer& find_writer(const std::filesystem::path& file) {
  const std::string extension = to_lower(file.extension().string());
  std::vector<std::string> known;
  for (const Writer& writer : writers) {
    if (writer.extension == extension) {
      return writer;
    }
    known.emplace_back(writer.extension);
  }
  throw InputError(fmt::format("cannot write {}: its extension chooses the format, one of {}",
                               file.string(), fmt::join(known, ", ")));
}

}  // namespace

void check_output(const std::filesystem::path& file) {
  find_writer(file);
  check_replaceable(file);
}

void write_output(const std::filesystem::path& file, const Run& run) {
  Run shown = {.info = run.info};
  for (const Result& result : run.results) {
    shown.results.push_back(without_false_speed(result));
  }
  replace_file(file, find_writer(file).render(shown));
}

}  // namespace gemmbench
