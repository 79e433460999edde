#pragma once

#include <gmock/gmock.h>

#include "harness/gemm/errors.h"

namespace gemmbench::testing {

/// Matches a function that throws an `Error` whose message contains `text`.
template <class Error = InputError>
auto is_refused(const std::string& text) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

}  // namespace gemmbench::testing
