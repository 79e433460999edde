// A backend whose one kernel is Eigen's i32 product, so that the harness checks and times it.

#include <fmt/format.h>

#include <Eigen/Core>

#include "backends/support/host_program.h"

namespace gemmbench {
namespace {

using RowMajor = Eigen::Matrix<int32_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class EigenProgram : public HostProgram {
 public:
  explicit EigenProgram(const Shape& shape) : shape_(shape) {}

  void run(const Addresses& addresses) override {
    const auto matrix = [&](Slot slot, int64_t rows, int64_t cols) {
      return Eigen::Map<RowMajor>(static_cast<int32_t*>(addresses[slot]), rows, cols);
    };
    matrix(Slot::c, shape_.m, shape_.n).noalias() =
        matrix(Slot::a, shape_.m, shape_.k) * matrix(Slot::b, shape_.n, shape_.k).transpose();
  }

 private:
  Shape shape_;
};

class EigenDevice : public Device {
 public:
  std::vector<std::string> kernels(const Problem& /*problem*/) override { return {"eigen"}; }

  Plan plan(const Problem& problem, const Problem* /*stands_for*/, Plan draft,
            Facts& facts) override {
    const auto is_dense = [&](Role role) {
      return problem.operand(role) == dense_operand(problem, role);
    };
    if (types_of(problem) != "i32,i32,i32" || layout_of(problem) != "nt" || problem.c.transposed ||
        problem.batch != 1 || problem.alpha != 1.0 || problem.beta != 0.0 || !is_dense(Role::a) ||
        !is_dense(Role::b) || !is_dense(Role::c)) {
      throw Unsupported("this peer runs only plain i32 products of layout nt");
    }
#ifdef EIGEN_VERSION_STRING
    facts.text("kernel_version", "Eigen " EIGEN_VERSION_STRING);
#else
    facts.text("kernel_version", fmt::format("Eigen 3.{}", EIGEN_MAJOR_VERSION));
#endif
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& /*plan*/,
                                Facts& /*facts*/) override {
    return std::make_unique<EigenProgram>(problem.shape());
  }
};

class EigenBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices(const BackendOptions& /*options*/) override {
    return {{.id = "0", .name = "host", .host_memory = true}};
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& /*id*/) override {
    Eigen::setNbThreads(options.threads);
    return std::make_unique<EigenDevice>();
  }
};

}  // namespace
}  // namespace gemmbench

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("eigen", std::make_unique<gemmbench::EigenBackend>());
}
