#include "harness/gemm/result_json.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "harness/gemm/errors.h"
#include "harness/gemm/result_columns.h"

namespace gemmbench {
namespace {

using Json = nlohmann::ordered_json;

/// Sizes and strides are numbers in JSON. A name stays text even if it looks like one.
Json workload_cell(const std::string& key, const std::string& text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number = error == std::errc{} && end == text.data() + text.size();
  const bool is_text = key == "name" || key == "model" || key == "alpha" || key == "beta";
  return is_number && !is_text ? Json(number) : Json(text);
}

Value to_value(const std::string& key, const Json& cell) {
  if (cell.is_structured()) {
    throw InputError(key + ": expected text or a number");
  }
  if (cell.is_string()) {
    return cell.get<std::string>();
  }
  if (cell.is_boolean()) {
    return cell.get<bool>();
  }
  if (cell.is_number_integer()) {
    return cell.get<int64_t>();
  }
  return cell.is_null() ? Value{} : Value{cell.get<double>()};
}

}  // namespace

Json result_to_json(const Result& result) {
  Json object = Json::object();
  const Fields fields = to_fields(result.workload);
  for (const std::string& key : workload_columns()) {
    if (const auto found = fields.find(key); found != fields.end()) {
      object[key] = workload_cell(key, found->second);
    }
  }
  for (const ResultColumn& column : result_columns()) {
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (!std::is_same_v<T, std::monostate>) {
            object[std::string(column.name)] = held;
          }
        },
        column.get(result));
  }
  for (const auto& [name, figure] : result.extra) {
    if (find_result_column(name) == nullptr) {
      object["extra"][name] = figure;
    }
  }
  return object;
}

Result result_from_json(const Json& object) {
  if (!object.is_object() || !object.contains("status")) {
    throw InputError("a case must be an object with a status");
  }
  Result result;
  Fields fields;
  for (const auto& [key, cell] : object.items()) {
    if (key == "extra" && cell.is_object()) {
      for (const auto& [name, figure] : cell.items()) {
        set_field(result, name, to_value(name, figure));
      }
    } else if (std::ranges::count(workload_columns(), key) > 0) {
      fields[key] = to_string(to_value(key, cell));
    } else {
      set_field(result, key, to_value(key, cell));
    }
  }
  result.workload = parse_workload(fields);
  return result;
}

}  // namespace gemmbench
