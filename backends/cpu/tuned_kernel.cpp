#include "backends/cpu/kernel.h"
#include "backends/support/host_gemm/host_gemm.h"
#include "backends/support/host_program.h"

namespace gemmbench::cpu {
namespace {

class TunedProgram : public HostProgram {
 public:
  TunedProgram(const Problem& problem, int threads) : gemm_(problem, threads) {}

  void run(const Addresses& addresses) override { gemm_.run(addresses); }

 private:
  HostGemm gemm_;
};

class TunedKernel : public Kernel {
 public:
  explicit TunedKernel(int threads) : threads_(threads) {}

  void plan(const Problem& problem, Plan& plan, Facts& facts) override {
    const HostGemm gemm(problem, threads_);
    plan.contract = gemm.contract();
    facts.text("plan", gemm.description());
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& /*plan*/) override {
    return std::make_unique<TunedProgram>(problem, threads_);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_tuned_kernel(const BackendOptions& options) {
  return std::make_unique<TunedKernel>(options.threads);
}

}  // namespace gemmbench::cpu
