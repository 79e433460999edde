#pragma once

#include <cstddef>
#include <span>

namespace gemmbench {

/// Writes host memory back and drops it from every core's caches.
void evict_from_caches(std::span<const std::byte> memory);

}  // namespace gemmbench
