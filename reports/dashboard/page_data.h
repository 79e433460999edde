#pragma once

#include <string>

#include "reports/history/history.h"

namespace gemmbench {

/// All that the page shows of a history, as JSON: the findings, every series' trend, and every
/// field of each case's latest result.
std::string page_data(History& history);

}  // namespace gemmbench
