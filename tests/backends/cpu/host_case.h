#pragma once

#include <array>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "backends/api/backend.h"

namespace gemmbench::testing {

Problem problem_of(const std::string& case_text);
std::unique_ptr<Device> open_cpu(const BackendOptions& options = {});

/// A small problem with any mix of transposition, conjugation, padding, inner strides, broadcast,
/// offsets and sizes of 0 and 1.
Problem random_problem(std::mt19937& random, const std::string& types, int largest_size);

/// A problem's buffers, filled with small integers so that every order of summation is exact.
class HostCase {
 public:
  explicit HostCase(const Problem& problem);

  MatrixView view(Role role) { return {problem_, role, addresses()}; }
  /// Plans, loads, prepares and launches once.
  Plan run(Device& device, const std::string& kernel);
  const Facts& facts() const { return facts_; }

  /// Every cell from the first of C to its last, padding included, with NaN as a plain number.
  std::vector<std::complex<double>> output();

 private:
  Addresses addresses();

  Problem problem_;
  std::array<std::vector<std::byte>, slot_count> buffers_;
  Facts facts_;
};

}  // namespace gemmbench::testing
