#include "backends/support/host_gemm/host_gemm.h"

#include <vector>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

template <class Number>
std::vector<Number> decode_lines(const MatrixView& view, int64_t batch) {
  std::vector<Number> values(view.lines * view.length);
  for (int64_t line = 0; line < view.lines; ++line) {
    for (int64_t at = 0; at < view.length; ++at) {
      values[line * view.length + at] = static_cast<Number>(view.value(batch, line, at).real());
    }
  }
  return values;
}

template <class Number, class Sum>
void multiply(const Problem& problem, const Addresses& addresses, int threads) {
  const MatrixView c(problem, Role::c, addresses);
  for (int64_t batch = 0; batch < problem.batch; ++batch) {
    const auto a = decode_lines<Number>(MatrixView(problem, Role::a, addresses), batch);
    const auto b = decode_lines<Number>(MatrixView(problem, Role::b, addresses), batch);
#pragma omp parallel for num_threads(threads)
    for (int64_t j = 0; j < problem.n; ++j) {
      for (int64_t i = 0; i < problem.m; ++i) {
        Sum sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t k = 0; k < problem.k; ++k) {
          sum += static_cast<Sum>(a[i * problem.k + k]) * static_cast<Sum>(b[j * problem.k + k]);
        }
        const auto old = problem.beta == 0.0 ? 0.0 : problem.beta * c.element(batch, i, j);
        c.set_element(batch, i, j, problem.alpha * static_cast<double>(Number(sum)) + old);
      }
    }
  }
}

}  // namespace

struct HostGemm::State {
  Problem problem;
  int threads;
};

std::optional<std::string> host_gemm_refusal(const Problem& problem) {
  if (auto reason = find_unsupported_types(problem)) {
    return reason;
  }
  for (const Role role : {Role::a, Role::b, Role::c}) {
    const FormatInfo& format = info(problem.operand(role).type.element);
    if (format.bits > 32) {
      return "the tuned kernel has no " + std::string(format.name);
    }
  }
  return std::nullopt;
}

HostGemm::HostGemm(const Problem& problem, int threads)
    : state_(std::make_unique<State>(State{problem, threads})) {
  if (const auto reason = host_gemm_refusal(problem)) {
    throw Unsupported(*reason);
  }
}
HostGemm::HostGemm(HostGemm&&) noexcept = default;
HostGemm& HostGemm::operator=(HostGemm&&) noexcept = default;
HostGemm::~HostGemm() = default;

Contract HostGemm::contract() const { return {}; }
std::string HostGemm::description() const { return "portable"; }

void HostGemm::run(const Addresses& addresses) {
  if (info(state_->problem.a.type.element).is_integer()) {
    multiply<int32_t, uint32_t>(state_->problem, addresses, state_->threads);
  } else {
    multiply<float, float>(state_->problem, addresses, state_->threads);
  }
}

double host_peak_flops(const Problem& /*problem*/, int /*threads*/) { return 0; }

}  // namespace gemmbench
