#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/expect/known_failure.h"

namespace gemmbench {

/// All that --expect lists.
class KnownFailures {
 public:
  /// Throws an InputError that names the file, the line and the cause.
  explicit KnownFailures(std::span<const std::string> files);

  /// Sets `expected` to the reason, if the case failed as listed or is listed and no longer fails.
  void annotate(Result& result) const;

  /// The file and line of each entry that is about none of these cases.
  std::vector<std::string> unused_in(std::span<const Result> results) const;

 private:
  std::vector<KnownFailure> entries_;
};

}  // namespace gemmbench
