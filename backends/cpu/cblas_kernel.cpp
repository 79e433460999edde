#include <fmt/format.h>

#include <complex>
#include <filesystem>
#include <type_traits>

#include "backends/cpu/kernel.h"
#include "backends/support/blas_mapping.h"
#include "backends/support/host_program.h"
#include "backends/support/shared_library.h"
#include "harness/gemm/text.h"

namespace gemmbench::cpu {
namespace {

// The values that the CBLAS standard gives its enumerations.
constexpr int row_major = 101;
constexpr int column_major = 102;

template <typename Element>
class CblasProgram : public HostProgram {
 public:
  CblasProgram(const SharedLibrary& library, const char* symbol, const Problem& problem)
      : gemm_(library.require<Gemm>(symbol)), problem_(problem), call_(map_to_blas(problem)) {
    if constexpr (is_real) {
      alpha_ = static_cast<Element>(problem.alpha.real());
      beta_ = static_cast<Element>(problem.beta.real());
    } else {
      alpha_ = Element(problem.alpha);
      beta_ = Element(problem.beta);
    }
  }

  void run(const Addresses& addresses) override {
    const BlasMatrix& a = call_.matrix(Role::a);
    const BlasMatrix& b = call_.matrix(Role::b);
    for (int64_t batch = 0; batch < problem_.batch; ++batch) {
      const auto first = [&](Slot slot, const BlasMatrix& matrix) {
        return static_cast<Element*>(addresses[slot]) + batch * matrix.batch_stride;
      };
      // A row-major call is the swapped one by another name, and tests the library's own swap.
      gemm_(call_.swapped() ? row_major : column_major, cblas_code(a.op), cblas_code(b.op),
            problem_.m, problem_.n, problem_.k, pass(alpha_), first(Slot::a, a), a.ld,
            first(Slot::b, b), b.ld, pass(beta_), first(Slot::c, call_.c), call_.c.ld);
    }
  }

 private:
  static constexpr bool is_real = std::is_floating_point_v<Element>;
  using Scalar = std::conditional_t<is_real, Element, const Element*>;
  using Gemm = void(int order, int op_a, int op_b, int m, int n, int k, Scalar alpha,
                    const Element* a, int lda, const Element* b, int ldb, Scalar beta, Element* c,
                    int ldc);

  static Scalar pass(const Element& value) {
    if constexpr (is_real) {
      return value;
    } else {
      return &value;
    }
  }

  Gemm* gemm_;
  Problem problem_;
  BlasCall call_;
  Element alpha_;
  Element beta_;
};

const char* symbol_for(const Problem& problem) {
  const Type& type = problem.c.type;
  if (problem.a.type == type && problem.b.type == type && !type.is_scaled()) {
    switch (type.element) {
      case Format::f32:
        return "cblas_sgemm";
      case Format::f64:
        return "cblas_dgemm";
      case Format::c32:
        return "cblas_cgemm";
      case Format::c64:
        return "cblas_zgemm";
      default:
        break;
    }
  }
  throw Unsupported(fmt::format("CBLAS has no {}: A, B and C must all be f32, f64, c32 or c64",
                                types_of(problem)));
}

SharedLibrary open_library(const std::string& name) {
  // The loader would not look in the current folder for a bare file name.
  const bool is_file = std::filesystem::exists(name);
  try {
    return SharedLibrary({is_file ? std::filesystem::absolute(name).string() : name});
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("--library {}: {}", name, error.what()));
  }
}

class CblasKernel : public Kernel {
 public:
  explicit CblasKernel(const std::string& name) : name_(name), library_(open_library(name)) {}

  void plan(const Problem& problem, Plan& /*plan*/, Facts& facts) override {
    facts.text("kernel_version", version());
    const char* symbol = symbol_for(problem);
    if (library_.find<void()>(symbol) == nullptr) {
      throw Unsupported(fmt::format("{} has no {}", name_, symbol));
    }
    const BlasCall call = map_to_blas(problem);
    facts.text("plan", fmt::format("{}, {}-major", symbol, call.swapped() ? "row" : "column"));
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& /*plan*/) override {
    const char* symbol = symbol_for(problem);
    switch (problem.c.type.element) {
      case Format::f32:
        return std::make_unique<CblasProgram<float>>(library_, symbol, problem);
      case Format::f64:
        return std::make_unique<CblasProgram<double>>(library_, symbol, problem);
      case Format::c32:
        return std::make_unique<CblasProgram<std::complex<float>>>(library_, symbol, problem);
      default:
        return std::make_unique<CblasProgram<std::complex<double>>>(library_, symbol, problem);
    }
  }

 private:
  /// CBLAS has no call for this, so a library that is not known goes by its file name.
  std::string version() const {
    if (const auto config = library_.find<const char*()>("openblas_get_config")) {
      return std::string(trim(config()));
    }
    if (const auto blis = library_.find<const char*()>("bli_info_get_version_str")) {
      return fmt::format("BLIS {}", blis());
    }
    return std::filesystem::path(name_).filename().string();
  }

  std::string name_;
  SharedLibrary library_;
};

}  // namespace

std::unique_ptr<Kernel> make_cblas_kernel(const BackendOptions& options) {
  return std::make_unique<CblasKernel>(options.library);
}

}  // namespace gemmbench::cpu
