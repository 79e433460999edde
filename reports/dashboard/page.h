#pragma once

#include <string>

#include "reports/history/history.h"

namespace gemmbench {

/// The dashboard: one HTML file that needs no other.
std::string history_html(History& history);

/// The same for one run, even one that a history would refuse.
std::string results_html(const Run& run);

}  // namespace gemmbench
