#pragma once

#include <functional>
#include <string>

#include "harness/run/case.h"
#include "harness/run/settings.h"

namespace gemmbench {

/// Finds the smallest shape on which a wrong kernel is still wrong. Each shape is planned, compiled
/// and checked as the printed command would, in a worker apart from the run's.
class Shrinker {
 public:
  /// Gives the command that runs a case.
  using Command = std::function<std::string(const Case&)>;

  /// A run spends about `settings.shrink_s` on this, and one case half of that.
  Shrinker(const RunSettings& settings, Command command)
      : settings_(settings), command_(std::move(command)), left_s_(settings.shrink_s) {}

  /// Adds the shape and its command to the diagnosis, if `result` is wrong. Nothing that happens to
  /// the trials, an interrupt included, is an error or changes anything else.
  void shrink(const Case& planned, Result& result);

 private:
  const RunSettings& settings_;
  Command command_;
  double left_s_;
};

}  // namespace gemmbench
