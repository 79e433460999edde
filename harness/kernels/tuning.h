#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// The best configuration of each kernel for each problem. Its names only put in order the kernels
/// that a run has already; they never bring one in.
class Tuning {
 public:
  /// What a choice of kernel depends on, beside the result's own backend, target and problem.
  struct Conditions {
    bool prepack = false;
    /// Whether the backend's whole offer is in question, rather than kernels that were named.
    bool open = false;
  };

  /// Kernels to try first for a case that has none yet, best first.
  std::vector<std::string> preferred(const Result& blank, Conditions conditions) const;

  /// Takes the fastest right configurations of a run. An old winner stays only if it did not run
  /// again and is faster still.
  void merge(std::span<const Result> results, Conditions conditions);
  /// Notes a kernel that was chosen without being timed.
  void add_choice(const Result& result, Conditions conditions);

  nlohmann::json to_json() const;
  /// Adds to the entries here. Throws an InputError.
  void add_json(const nlohmann::json& entries);

  /// The content of a tuning file.
  std::string text() const;
  /// Throws an InputError that names the file.
  void add_file(const std::filesystem::path& file);

 private:
  struct Subject {
    std::string backend;
    std::string target;
    std::string problem;
    bool prepack = false;

    auto operator<=>(const Subject&) const = default;
  };
  struct Entry {
    std::string device;
    std::string kernel;
    std::optional<double> time_s;
    bool is_default = false;
  };

  static Subject subject_of(const Result& result, Conditions conditions);

  std::map<Subject, std::vector<Entry>> entries_;
};

}  // namespace gemmbench
