#include "harness/selftest/faults.h"

// Faults to try the check with. To add one, you need to read only model_kernel.h: give it a name,
// a small problem on which it is wrong, and a model. Then run `gemmbench selftest --fault NAME`.

namespace gemmbench::selftest {

Kernels blind_faults() {
  return {
      {"alpha-applied-to-c",
       "m=20,n=12,k=48,alpha=2,beta=1",
       {.misread = [](Problem& problem) { problem.beta *= problem.alpha; }}},
  };
}

}  // namespace gemmbench::selftest
