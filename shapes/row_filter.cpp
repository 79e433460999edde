#include "shapes/row_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "harness/gemm/errors.h"

namespace gemmbench {

RowFilter::RowFilter(const std::string& expression) : expression_(expression, RE2::Quiet) {
  if (!expression_.ok()) {
    throw InputError(fmt::format("--filter is not a regular expression: {}", expression_.error()));
  }
}

bool RowFilter::matches(const Fields& canonical_row) const {
  if (expression_.pattern().empty()) {
    return true;
  }
  const Fields& row = canonical_row;
  std::vector<std::string> texts = {
      row.at("name"),
      row.contains("model") ? row.at("model") : "",
      fmt::format("{}{}x{}x{}", row.at("batch") == "1" ? "" : row.at("batch") + "x", row.at("m"),
                  row.at("n"), row.at("k")),
      fmt::format("{},{},{}", row.at("a_type"), row.at("b_type"), row.at("c_type")),
      row.at("layout"),
      row.contains("conv") ? row.at("conv") : ""};
  std::erase(texts, "");
  texts.push_back(fmt::format("{}", fmt::join(texts, " ")));
  return std::ranges::any_of(
      texts, [&](const std::string& text) { return RE2::PartialMatch(text, expression_); });
}

}  // namespace gemmbench
