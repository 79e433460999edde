#include "harness/selftest/faults.h"

// Only for faults whose author has not read harness/check or docs/check.md. docs/selftest.md says
// how to add one.

namespace gemmbench::selftest {

Kernels blind_faults() {
  return {};
}

}  // namespace gemmbench::selftest
