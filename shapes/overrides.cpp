#include "shapes/overrides.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

bool is_transposed(char letter) {
  return letter == 't' || letter == 'h';
}

/// Removes the strides of the operands that `layout` turns over. A broadcast stays.
bool drop_strides(Fields& row, const std::string& layout) {
  size_t dropped = 0;
  for (const size_t side : {0, 1}) {
    if (is_transposed(row.at("layout")[side]) == is_transposed(layout[side])) {
      continue;
    }
    const std::string operand(1, "ab"[side]);
    dropped += std::erase_if(row, [&](const auto& field) {
      const auto& [key, value] = field;
      const bool is_stride = key.starts_with(operand + "_") && key.ends_with("_stride");
      const bool is_broadcast = key.ends_with("_batch_stride") && value == "0";
      return key == "ld" + operand || (is_stride && !is_broadcast);
    });
  }
  return dropped > 0;
}

}  // namespace

Overrides::Overrides(const Selection& selection) {
  const Fields given = {{"types", selection.types},
                        {"layout", to_lower(trim(selection.layout))},
                        {"alpha", selection.alpha},
                        {"beta", selection.beta}};
  for (const auto& [key, value] : given) {
    try {
      // Complex types, so that whether alpha suits the types is left to each row.
      Fields probe = {{"shape", "1x1x1"}, {"types", "c32"}};
      probe[key] = value;
      if (key == "layout" && is_tensor_layout(value)) {
        parse_tensor_layouts(value);
      } else {
        canonical_row(probe);
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("--{}: {}", key, error.what()));
    }
  }
  options_ = spelt_out(given);
}

Fields Overrides::fill_in(const Fields& given) const {
  Fields row = spelt_out(given);
  // A case's own type for A also decides those of B and C, as it does without --types.
  const bool has_types = row.contains("a_type");
  for (const auto& option : options_) {
    if (!has_types || !option.first.ends_with("_type")) {
      row.insert(option);
    }
  }
  return row;
}

Fields Overrides::replace_in(Fields row) {
  if (options_.empty()) {
    return row;
  }
  const bool new_types = options_.contains("a_type");
  if (new_types) {
    row.erase("b_type");
    row.erase("c_type");
  }
  if (options_.contains("layout") && !row.contains("conv") &&
      drop_strides(row, options_.at("layout"))) {
    ++rows_made_dense_;
  }
  for (const auto& [key, value] : options_) {
    row[key] = value;
  }
  row = canonical_row(row);
  if (const auto model = row.find("model"); new_types && model != row.end()) {
    if (const size_t colon = model->second.rfind(':'); colon != std::string::npos) {
      model->second = fmt::format("{}:{}-{}-{}", model->second.substr(0, colon), row.at("a_type"),
                                  row.at("b_type"), row.at("c_type"));
    }
  }
  return row;
}

}  // namespace gemmbench
