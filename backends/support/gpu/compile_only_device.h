#pragma once

#include <algorithm>

#include "backends/api/backend.h"

namespace gemmbench::gpu {

/// The base of a backend's device `none`, which its other devices build on.
class CompileOnlyDevice : public Device {
 public:
  std::unique_ptr<Program> load(const Problem& /*problem*/, const Plan& /*plan*/,
                                Facts& /*facts*/) override {
    throw Unsupported("this device only compiles");
  }

 protected:
  /// What every recipe for a GPU must have. Records how many launches are timed.
  static void accept_draft(const Plan& draft, Facts& facts) {
    if (draft.jobs.empty()) {
      throw Unsupported("a recipe for a GPU needs a [compile] and a [[launch]]");
    }
    facts.number("launches",
                 static_cast<double>(std::ranges::count(draft.launches, false, &Launch::prepares)));
  }

  /// Only NVIDIA's GPUs have these.
  static void refuse_clusters_and_tensor_maps(const Launch& launch, const std::string& target) {
    if (std::ranges::max(launch.cluster) > 1 ||
        std::ranges::count(launch.arguments, Argument::Kind::tensor_map, &Argument::kind) > 0) {
      throw Unsupported(target + " has no clusters or tensor maps");
    }
  }
};

}  // namespace gemmbench::gpu
