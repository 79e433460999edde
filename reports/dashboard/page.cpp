#include "reports/dashboard/page.h"

#include "reports/job.h"

namespace gemmbench {

/// The files of dashboards/page, joined by the build.
extern const char* const page_template;

Dashboard make_dashboard(History& history, const LatestRunVisitor& on_latest) {
  constexpr std::string_view slot = "{{data}}";
  const std::string_view frame = page_template;
  const size_t at = frame.find(slot);
  std::string page(frame.substr(0, at));
  Review state;
  // Nothing without a '<' can end the script element that holds the data.
  for (const char c : page_data(history, state, on_latest)) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
  page += frame.substr(at + slot.size());
  return {std::move(page), std::move(state)};
}

void add_to_show(History& history, Run run) {
  if (run.info.id.empty()) {
    run.info.id = "only";
  }
  if (!is_utc_date(run.info.date)) {
    run.info.date = "1970-01-01T00:00:00Z";  // which the page shows as undated
  }
  history.add(run);
}

std::string results_html(const Run& run) {
  History history;
  add_to_show(history, run);
  return make_dashboard(history).html;
}

}  // namespace gemmbench
