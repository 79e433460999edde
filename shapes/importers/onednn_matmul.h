#pragma once

#include <string>

#include "shapes/importers/tally.h"

namespace gemmbench {

/// A matmul in the words that oneDNN's verbose mode and benchdnn share.
struct OnednnMatmul {
  struct Memory {
    std::string type = "f32";
    std::string tag;      ///< "ab", "acb", "any", ...
    std::string strides;  ///< "256x1"; they win over the tag
    std::string leading;  ///< in place of strides
  };

  std::string name;
  std::string dims;  ///< "2x10x30:1x30x20"
  Memory src;
  Memory wei;
  Memory dst;
  std::string scales;    ///< "src:3:e8m0:1x32+wei:..."
  std::string post_ops;  ///< "sum:0.5+eltwise_relu"
  std::string alpha;
};

/// Throws an InputError that names the cause.
void add_row(const OnednnMatmul& matmul, Reading& reading);

}  // namespace gemmbench
