#include "harness/gemm/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace gemmbench {

std::string hash_text(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace gemmbench
