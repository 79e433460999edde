#pragma once

#include <string>

#include "reports/dashboard/page_data.h"

namespace gemmbench {

struct Dashboard {
  std::string html;  ///< one file that needs no other
  Review review;     ///< what it shows
};

Dashboard make_dashboard(History& history, const LatestRunVisitor& on_latest = {});

/// Adds a run to a history that is only to be shown, even one that has no id or date.
void add_to_show(History& history, Run run);

/// The dashboard of one run.
std::string results_html(const Run& run);

}  // namespace gemmbench
