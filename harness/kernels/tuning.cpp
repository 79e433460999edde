#include "harness/kernels/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/gemm/errors.h"
#include "harness/gemm/json_errors.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/text.h"
#include "harness/kernels/kernel_name.h"

namespace gemmbench {
namespace {

using Json = nlohmann::json;

constexpr const char* format_name = "gemmbench-tuning";
constexpr int format_version = 1;
constexpr uintmax_t max_file_bytes = 256 << 20;

}  // namespace

Tuning::Subject Tuning::subject_of(const Result& result, Conditions conditions) {
  return {to_lower(result.backend), result.target, to_case(result.workload.problem),
          conditions.prepack};
}

std::vector<std::string> Tuning::preferred(const Result& blank, Conditions conditions) const {
  const auto found = entries_.find(subject_of(blank, conditions));
  std::vector<Entry> entries = found == entries_.end() ? std::vector<Entry>() : found->second;
  // The best of a few named kernels may be far slower than the backend's own choice.
  std::erase_if(entries, [&](const Entry& entry) { return conditions.open && !entry.is_default; });
  // Another device of the same target is a fair guide, and all that a bundle's maker has.
  std::ranges::stable_sort(entries, {}, [&](const Entry& entry) {
    return std::tuple(!entry.time_s, entry.device != blank.device, entry.time_s);
  });
  std::vector<std::string> kernels(entries.size());
  std::ranges::transform(entries, kernels.begin(), &Entry::kernel);
  return kernels;
}

void Tuning::merge(std::span<const Result> results, Conditions conditions) {
  // What was timed again, or now fails, loses its old time.
  for (const Result& result : results) {
    if (!result.time_s && !is_failure(result.status)) {
      continue;
    }
    for (Entry& entry : entries_[subject_of(result, conditions)]) {
      if (entry.device == result.device && entry.kernel == result.kernel) {
        entry.time_s.reset();
      }
    }
  }
  for (const Result& result : results) {
    if (!is_timed(result)) {
      continue;
    }
    std::vector<Entry>& entries = entries_[subject_of(result, conditions)];
    auto rival = std::ranges::find_if(entries, [&](const Entry& entry) {
      return entry.device == result.device &&
             KernelName(entry.kernel).base == KernelName(result.kernel).base;
    });
    if (rival == entries.end()) {
      rival = entries.insert(rival, {.device = result.device});
    }
    rival->is_default = rival->is_default || conditions.open;
    if (!rival->time_s || result.time_s < rival->time_s) {
      rival->kernel = result.kernel;
      rival->time_s = result.time_s;
    }
  }
  for (auto& subject : entries_) {
    std::erase_if(subject.second, [](const Entry& entry) { return !entry.time_s; });
  }
}

void Tuning::add_choice(const Result& result, Conditions conditions) {
  std::vector<Entry>& entries = entries_[subject_of(result, conditions)];
  if (std::ranges::count(entries, result.kernel, &Entry::kernel) == 0) {
    entries.push_back({.kernel = result.kernel, .is_default = conditions.open});
  }
}

Json Tuning::to_json() const {
  Json list = Json::array();
  for (const auto& [subject, entries] : entries_) {
    for (const Entry& entry : entries) {
      Json& item = list.emplace_back();
      item["backend"] = subject.backend;
      item["target"] = subject.target;
      item["device"] = entry.device;
      item["case"] = subject.problem;
      item["prepack"] = subject.prepack;
      item["kernel"] = entry.kernel;
      item["default"] = entry.is_default;
      if (entry.time_s) {
        item["time_s"] = *entry.time_s;
      }
    }
  }
  return list;
}

void Tuning::add_json(const Json& entries) {
  size_t number = 0;
  try {
    for (const Json& item : entries) {
      ++number;
      Entry entry{item.at("device"), item.at("kernel"), std::nullopt, item.at("default")};
      if (item.contains("time_s")) {
        entry.time_s = item.at("time_s").get<double>();
      }
      if (const KernelName name(entry.kernel);
          name.is_recipe_file() || name.base.find('/') != std::string::npos) {
        throw InputError(
            fmt::format("'{}' is a path; a recipe comes only from --kernel", name.base));
      }
      const std::string backend = to_lower(trim(item.at("backend").get<std::string>()));
      entries_[{backend, item.at("target"), item.at("case"), item.at("prepack")}].push_back(
          std::move(entry));
    }
  } catch (const std::exception& error) {
    throw InputError(fmt::format("winner {}: {}", number, cause_of(error)));
  }
}

std::string Tuning::text() const {
  const Json root = {
      {"format", format_name}, {"format_version", format_version}, {"winners", to_json()}};
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void Tuning::add_file(const std::filesystem::path& file) {
  try {
    std::error_code error;
    if (std::filesystem::file_size(file, error) > max_file_bytes) {
      throw InputError(error ? error.message() : "a tuning file is at most 256 MiB");
    }
    const Json root = Json::parse(std::ifstream(file));
    if (!root.is_object() || root.value("format", "") != format_name) {
      throw InputError("this is not a tuning file");
    }
    if (root.at("format_version").get<int>() > format_version) {
      throw InputError("a later gemmbench wrote this tuning file");
    }
    add_json(root.at("winners"));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}", file.string(), cause_of(error)));
  }
}

}  // namespace gemmbench
