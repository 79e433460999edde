#include "reports/dashboard/page.h"

#include <re2/re2.h>

#include "reports/dashboard/page_data.h"

namespace gemmbench {

/// The files of dashboards/page, joined by the build.
extern const char* const page_template;

std::string history_html(History& history) {
  constexpr std::string_view slot = "{{data}}";
  const std::string_view frame = page_template;
  const size_t at = frame.find(slot);
  std::string page(frame.substr(0, at));
  // Nothing without a '<' can end the script element that holds the data.
  for (const char c : page_data(history)) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
  page += frame.substr(at + slot.size());
  return page;
}

std::string results_html(const Run& run) {
  Run named = run;
  named.info.id = "only";
  if (!RE2::FullMatch(run.info.date, R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)")) {
    named.info.date = "1970-01-01T00:00:00Z";  // which the page shows as undated
  }
  History history;
  history.add(named);
  return history_html(history);
}

}  // namespace gemmbench
