#pragma once

#include <string>

#include "reports/history/review.h"

namespace gemmbench {

/// All that the page shows of a history, as JSON: the findings, every series' trend, and every
/// field of each case's latest result. The replay that this takes is left in `state`.
std::string page_data(History& history, Review& state);

}  // namespace gemmbench
