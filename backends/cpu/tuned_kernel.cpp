#include "backends/cpu/kernel.h"
#include "backends/support/host_convolution/host_convolution.h"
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

class TunedConvolution : public HostProgram {
 public:
  TunedConvolution(const Problem& problem, int threads) : convolution_(problem, threads) {}

  void prepare(const Addresses& addresses) override { convolution_.prepack(addresses); }
  void run(const Addresses& addresses) override { convolution_.run(addresses); }

 private:
  HostConvolution convolution_;
};

class TunedKernel : public Kernel {
 public:
  explicit TunedKernel(const BackendOptions& options)
      : threads_(options.threads), prepack_(options.prepack) {}

  bool takes(const Problem& /*problem*/) const override { return true; }

  void plan(const Problem& problem, Plan& plan, Facts& facts) override {
    if (problem.convolution) {
      const HostConvolution convolution(problem, threads_);
      plan.contract = convolution.contract();
      plan.prepacked_bytes = prepack_ && problem.b.constant ? convolution.packed_bytes() : 0;
      facts.text("plan", convolution.description());
      return;
    }
    const HostGemm gemm(problem, threads_);
    plan.contract = gemm.contract();
    facts.text("plan", gemm.description());
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& /*plan*/) override {
    if (problem.convolution) {
      return std::make_unique<TunedConvolution>(problem, threads_);
    }
    return std::make_unique<TunedProgram>(problem, threads_);
  }

 private:
  int threads_;
  bool prepack_;
};

}  // namespace

std::unique_ptr<Kernel> make_tuned_kernel(const BackendOptions& options) {
  return std::make_unique<TunedKernel>(options);
}

}  // namespace gemmbench::cpu
