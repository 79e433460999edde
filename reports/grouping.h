#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

using Group = std::vector<const Result*>;

inline Group as_group(std::span<const Result> results) {
  Group group;
  for (const Result& result : results) {
    group.push_back(&result);
  }
  return group;
}

/// The results that have the same `key`, in the order of their first appearance.
inline std::vector<Group> group_by(const Group& results, std::string (*key)(const Result&)) {
  std::unordered_map<std::string, size_t> index;
  std::vector<Group> groups;
  for (const Result* result : results) {
    const auto [entry, is_new] = index.try_emplace(key(*result), groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    groups[entry->second].push_back(result);
  }
  return groups;
}

/// Equal for the results of one row of a catalogue, at one D.
inline std::string row_key(const Result& result) {
  const Workload& row = result.workload;
  return row.model + '\n' + row.name + '\n' + std::to_string(row.tokens.value_or(-1)) + '\n' +
         to_case(row.problem);
}

/// Equal for the results of one backend on one device.
inline std::string device_key(const Result& result) {
  return result.backend + '\n' + result.device + '\n' + result.target + '\n' +
         std::string(to_string(result.mode));
}

}  // namespace gemmbench
