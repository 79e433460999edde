#pragma once

#include <functional>
#include <string>

#include "reports/history/review.h"

namespace gemmbench {

/// Is handed each of the review's `latest_runs`, oldest first, once the page has taken its part.
using LatestRunVisitor = std::function<void(Run)>;

/// All that the page shows of a history, as JSON: the findings, every series' trend, and every
/// field of each case's latest result. The replay that this takes is left in `state`.
std::string page_data(History& history, Review& state, const LatestRunVisitor& on_latest);

}  // namespace gemmbench
