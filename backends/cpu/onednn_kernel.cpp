#include "backends/cpu/onednn_kernel.h"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "backends/support/blas_mapping.h"
#include "backends/support/host_program.h"

namespace gemmbench::cpu {
namespace {

using Handle = OneDnn::Handle;
using Use = OneDnn::Use;

/// Refuses what oneDNN would accept but defines otherwise than a Problem does.
void require_same_meaning(const Problem& problem) {
  if (problem.batch == 0 || problem.m == 0 || problem.n == 0 || problem.k == 0) {
    throw Unsupported("oneDNN skips a product with a size of 0, and leaves C as it was");
  }
  if (problem.c.type.element == Format::i32 && (problem.alpha != 1.0 || problem.beta != 0.0)) {
    throw Unsupported("oneDNN applies alpha and beta in f32, which is not exact for integers");
  }
}

Handle describe_operand(const OneDnn& dnn, const Problem& problem, Role role, bool any_layout) {
  const OneDnn::DataType type = onednn_type(dnn, problem.operand(role).type);
  // The mapping settles the strides of axes of length 1, from which oneDNN infers the layout.
  const BlasCall call = map_to_blas(problem);
  const BlasMatrix& matrix = call.matrix(role);
  const bool row_major = (matrix.op == BlasOp::none) == call.swapped();
  const auto [rows, cols] = cell_grid(problem, role);
  const int64_t batches = matrix.batch_stride == 0 ? 1 : problem.batch;

  const std::array sizes{batches, rows, cols};
  const std::array<int64_t, 3> strides{
      batches > 1 ? matrix.batch_stride : matrix.ld * (row_major ? rows : cols),
      row_major ? matrix.ld : 1, row_major ? 1 : matrix.ld};
  const size_t rank = problem.batch == 1 ? 2 : 3;
  return dnn.describe_layout(type, std::span(sizes).last(rank),
                             std::span(strides).last(any_layout ? 0 : rank));
}

struct Matmul {
  Matmul(const OneDnn& dnn, const Problem& problem, bool prepacked)
      : a(describe_operand(dnn, problem, Role::a, false)),
        b(describe_operand(dnn, problem, Role::b, false)),
        c(describe_operand(dnn, problem, Role::c, false)),
        descriptor(dnn.describe_matmul(a, describe_operand(dnn, problem, Role::b, prepacked), c,
                                       static_cast<float>(problem.alpha.real()),
                                       static_cast<float>(problem.beta.real()))),
        weights(dnn.layout_in(descriptor, Use::weights)) {}

  Handle a;
  Handle b;
  Handle c;
  Handle descriptor;
  Handle weights;  ///< B as the product reads it
};

class OneDnnProgram : public HostProgram {
 public:
  OneDnnProgram(const OneDnn& dnn, const Matmul& matmul, bool prepacked)
      : dnn_(dnn),
        a_(dnn.make_memory(matmul.a)),
        b_(dnn.make_memory(matmul.b)),
        c_(dnn.make_memory(matmul.c)),
        weights_(dnn.make_memory(matmul.weights)),
        product_(dnn.make_primitive(matmul.descriptor)),
        reorder_(prepacked ? dnn.make_primitive(dnn.describe_reorder(matmul.b, matmul.weights))
                           : nullptr) {}

  void prepare(const Addresses& addresses) override {
    dnn_.execute(reorder_,
                 std::array{dnn_.bind(Use::source, b_, addresses[Slot::b]),
                            dnn_.bind(Use::destination, weights_, addresses[Slot::prepacked])});
  }

  void run(const Addresses& addresses) override {
    void* weights = addresses[reorder_ ? Slot::prepacked : Slot::b];
    dnn_.execute(product_, std::array{dnn_.bind(Use::source, a_, addresses[Slot::a]),
                                      dnn_.bind(Use::weights, weights_, weights),
                                      dnn_.bind(Use::destination, c_, addresses[Slot::c])});
  }

 private:
  const OneDnn& dnn_;
  Handle a_;
  Handle b_;
  Handle c_;
  Handle weights_;
  Handle product_;
  Handle reorder_;
};

class OneDnnKernel : public Kernel {
 public:
  OneDnnKernel(bool prepack, bool reorders) : prepack_(prepack), reorders_(reorders) {}

  bool takes(const Problem& problem) const override { return reorders_ || problem.convolution; }

  void plan(const Problem& problem, Plan& plan, Facts& facts) override {
    const OneDnn& dnn = library();
    facts.text("kernel_version", dnn.version());
    // x86's instructions for bf16 products and conversions treat subnormals as zero.
    for (const Role role : {Role::a, Role::b, Role::c}) {
      plan.contract.flushes_subnormals |= problem.operand(role).type.element == Format::bf16;
    }
    if (problem.convolution) {
      plan_onednn_convolution(dnn, problem, reorders_, prepack_, plan, facts);
      return;
    }
    require_same_meaning(problem);
    const bool prepacked = prepack_ && problem.b.constant;
    const Matmul matmul(dnn, problem, prepacked);
    facts.text("plan", dnn.implementation(matmul.descriptor));
    plan.prepacked_bytes = prepacked ? dnn.bytes(matmul.weights) : 0;
    // They take k in pairs, and with an odd K an infinity can come out as NaN.
    plan.contract.keeps_infinities = problem.a.type.element != Format::bf16 || problem.k % 2 == 0;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan) override {
    if (problem.convolution) {
      return load_onednn_convolution(library(), problem, reorders_, plan);
    }
    const bool prepacked = plan.prepacked_bytes > 0;
    return std::make_unique<OneDnnProgram>(library(), Matmul(library(), problem, prepacked),
                                           prepacked);
  }

 private:
  const OneDnn& library() {
    try {
      return library_ ? *library_ : library_.emplace();
    } catch (const std::runtime_error& error) {
      throw Unsupported(
          fmt::format("needs oneDNN (install it, or name libdnnl.so in "
                      "GEMMBENCH_ONEDNN): {}",
                      error.what()));
    }
  }

  bool prepack_;
  bool reorders_;
  std::optional<OneDnn> library_;
};

}  // namespace

OneDnn::DataType onednn_type(const OneDnn& dnn, const Type& type) {
  using enum OneDnn::DataType;
  struct Row {
    Format format;
    OneDnn::DataType type;
    int since_version;
  };
  static constexpr Row rows[] = {
      {Format::f32, f32, 2}, {Format::f16, f16, 2},        {Format::bf16, bf16, 2},
      {Format::i32, s32, 2}, {Format::i8, s8, 2},          {Format::u8, u8, 2},
      {Format::f64, f64, 3}, {Format::e4m3fn, f8_e4m3, 3}, {Format::e5m2, f8_e5m2, 3},
  };
  if (type.is_scaled()) {
    throw Unsupported(
        fmt::format("{} has scales, which the onednn kernel does not pass on", to_string(type)));
  }
  for (const Row& row : rows) {
    if (row.format == type.element && row.since_version <= dnn.major_version()) {
      return row.type;
    }
  }
  throw Unsupported(fmt::format("{} has no {}", dnn.version(), to_string(type)));
}

std::unique_ptr<Kernel> make_onednn_kernel(const BackendOptions& options) {
  return std::make_unique<OneDnnKernel>(options.prepack, true);
}

std::unique_ptr<Kernel> make_plain_onednn_kernel(const BackendOptions& options) {
  return std::make_unique<OneDnnKernel>(options.prepack, false);
}

}  // namespace gemmbench::cpu
