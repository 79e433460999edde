#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/check/guards.h"

namespace gemmbench::check {

struct ByteRange {
  int64_t offset;  ///< from the first element
  int64_t bytes;
};

/// Proves a buffer and its guards unchanged without a copy, by a hash for each page. The owner may
/// edit the buffer at the cost of the pages that it touches.
class Seal {
 public:
  explicit Seal(const Buffer& buffer);

  const Buffer& buffer() const { return buffer_; }

  /// Call before changing these bytes. Damage already done to their pages is not forgotten.
  void open(const std::byte* first, int64_t bytes);
  /// Accepts the changes since `open`, and says where they are. Near ranges are joined.
  std::vector<ByteRange> close();

  std::optional<Damage> find_damage() const;

 private:
  uint64_t hash_page(int64_t page) const;
  int64_t offset_of(int64_t page) const;

  Buffer buffer_;
  std::vector<uint64_t> hashes_;  // the guard before, the pages of the data, the guard after
  std::vector<bool> is_open_;
  std::vector<int64_t> open_pages_;
  std::optional<Damage> earlier_damage_;
};

}  // namespace gemmbench::check
