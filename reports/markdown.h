#pragma once

#include <string>
#include <string_view>

#include "harness/gemm/result.h"

namespace gemmbench {

/// A tracker to paste into an issue: a row a shape and a column a backend. "Yes" means right on
/// hardware and nothing else, and every "No" has its reason.
std::string results_markdown(const Run& run);

/// `text` on one line of GitHub's Markdown, in a table or not, with no markup, mention or
/// reference.
std::string markdown_text(std::string_view text);

}  // namespace gemmbench
