#include "tests/shapes/fuzz_target.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gemmbench::testing::read_any_text({data, data + size});
  return 0;
}
