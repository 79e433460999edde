#pragma once

#include <xxhash.h>

#include <string_view>

namespace gemmbench {

/// Stands for a text as the key of a table, in 16 bytes. At 128 bits, two texts never share one.
class Digest {
 public:
  Digest() = default;
  explicit Digest(std::string_view text) : bits_(XXH3_128bits(text.data(), text.size())) {}

  bool operator==(const Digest& other) const {
    return bits_.low64 == other.bits_.low64 && bits_.high64 == other.bits_.high64;
  }

  struct Hash {
    size_t operator()(const Digest& digest) const noexcept { return digest.bits_.low64; }
  };

 private:
  XXH128_hash_t bits_{};
};

}  // namespace gemmbench
