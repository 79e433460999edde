#pragma once

// Values at any address. These have internal linkage, so that files which are compiled for
// different instruction sets never share a copy.

#include <cstring>

namespace gemmbench {

template <class Value>
static Value load(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
static void store(void* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace gemmbench
