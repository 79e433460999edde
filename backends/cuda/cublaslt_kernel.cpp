#include <cublasLt.h>
#include <fmt/format.h>

#include <bit>
#include <map>

#include "backends/cuda/library_kernel.h"
#include "backends/cuda/toolkit.h"
#include "backends/support/blas_mapping.h"
#include "backends/support/gpu/plan_program.h"

namespace gemmbench::cuda {
namespace {

struct Library {
  Library() {
    cublasLtHandle_t created = nullptr;
    check(cublasLtCreate(&created));
    handle = own(created, cublasLtDestroy);
  }

  template <class T>
  static std::shared_ptr<T> own(T* object, cublasStatus_t (*destroy)(T*)) {
    return {object, destroy};
  }

  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS) {
      throw std::runtime_error(fmt::format("cuBLASLt: {}", cublasLtGetStatusString(status)));
    }
  }

  SharedLibrary library = open_toolkit_library("cublasLt");
  GEMMBENCH_SYMBOL(cublasLtCreate);
  GEMMBENCH_SYMBOL(cublasLtDestroy);
  GEMMBENCH_SYMBOL(cublasLtGetVersion);
  GEMMBENCH_SYMBOL(cublasLtGetStatusString);
  GEMMBENCH_SYMBOL(cublasLtMatmulDescCreate);
  GEMMBENCH_SYMBOL(cublasLtMatmulDescDestroy);
  GEMMBENCH_SYMBOL(cublasLtMatmulDescSetAttribute);
  GEMMBENCH_SYMBOL(cublasLtMatrixLayoutCreate);
  GEMMBENCH_SYMBOL(cublasLtMatrixLayoutDestroy);
  GEMMBENCH_SYMBOL(cublasLtMatrixLayoutSetAttribute);
  GEMMBENCH_SYMBOL(cublasLtMatmulPreferenceCreate);
  GEMMBENCH_SYMBOL(cublasLtMatmulPreferenceDestroy);
  GEMMBENCH_SYMBOL(cublasLtMatmulPreferenceSetAttribute);
  GEMMBENCH_SYMBOL(cublasLtMatmulAlgoGetHeuristic);
  GEMMBENCH_SYMBOL(cublasLtMatmul);
  std::shared_ptr<cublasLtContext> handle;
};

using Candidate = cublasLtMatmulHeuristicResult_t;

constexpr int max_candidates = 8;
constexpr uint64_t max_workspace_bytes = 32 << 20;

bool is_fp8(Format format) {
  return format == Format::e4m3fn || format == Format::e5m2;
}

cudaDataType_t data_type(const Type& type) {
  static const std::map<Format, cudaDataType_t> types = {
      {Format::f64, CUDA_R_64F},       {Format::f32, CUDA_R_32F}, {Format::f16, CUDA_R_16F},
      {Format::bf16, CUDA_R_16BF},     {Format::c32, CUDA_C_32F}, {Format::c64, CUDA_C_64F},
      {Format::i32, CUDA_R_32I},       {Format::i8, CUDA_R_8I},   {Format::e5m2, CUDA_R_8F_E5M2},
      {Format::e4m3fn, CUDA_R_8F_E4M3}};
  const bool takes_scales = is_fp8(type.element) && type.scaling != Scaling::block &&
                            (type.scaling != Scaling::row || CUBLAS_VERSION >= 120900);
  if (!types.contains(type.element) || (type.is_scaled() && !takes_scales)) {
    throw Unsupported(
        fmt::format("cuBLASLt does not take {} as it is stored here", to_string(type)));
  }
  return types.at(type.element);
}

/// Tensor cores truncate their sums, and before Blackwell keep only 14 bits of those of fp8.
Contract contract_of(const Problem& problem, const OpenGpu& gpu) {
  const Format input = problem.a.type.element;
  if (is_fp8(input) && gpu.capability < 100) {
    return {.accumulator_bits = 14, .truncation_block = 32, .promotion_interval = 128};
  }
  if (is_fp8(input) || input == Format::f16 || input == Format::bf16) {
    return {.truncation_block = gpu.truncation_block()};
  }
  return {};
}

/// The descriptors of one problem.
class Matmul {
 public:
  Matmul(const Library& lt, const Problem& problem)
      : lt_(lt), problem_(problem), call_(map_to_blas(problem)) {
    const Format scalar = compute_format(problem);
    const cublasComputeType_t compute = scalar == Format::i32                ? CUBLAS_COMPUTE_32I
                                        : part_format(scalar) == Format::f64 ? CUBLAS_COMPUTE_64F
                                                                             : CUBLAS_COMPUTE_32F;
    cublasLtMatmulDesc_t created = nullptr;
    lt.check(lt.cublasLtMatmulDescCreate(&created, compute, data_type({scalar})));
    operation_ = Library::own(created, lt.cublasLtMatmulDescDestroy);
    constexpr std::array operations = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
    set(CUBLASLT_MATMUL_DESC_TRANSA, operations[static_cast<size_t>(call_.left.op)]);
    set(CUBLASLT_MATMUL_DESC_TRANSB, operations[static_cast<size_t>(call_.right.op)]);
    set_scale_modes();
    left_ = layout(call_.left, call_.m, call_.k);
    right_ = layout(call_.right, call_.k, call_.n);
    c_ = layout(call_.c, call_.m, call_.n);
    // An 8-bit result has to be declared with a wider input, which beta = 0 leaves unread.
    old_c_ = is_fp8(problem.c.type.element) ? layout(call_.c, call_.m, call_.n, Format::bf16) : c_;
  }

  std::vector<Candidate> candidates() {
    cublasLtMatmulPreference_t created = nullptr;
    lt_.check(lt_.cublasLtMatmulPreferenceCreate(&created));
    const auto owner = Library::own(created, lt_.cublasLtMatmulPreferenceDestroy);
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
      lt_.check(lt_.cublasLtMatmulPreferenceSetAttribute(created, which, &value, sizeof(value)));
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, max_workspace_bytes);
    // The other schemes round split-K partial sums to the type of C.
    const bool wide_output = info(problem_.c.type.element).bits >= 32;
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           wide_output ? CUBLASLT_REDUCTION_SCHEME_MASK : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(call_.left));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(call_.right));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(call_.c));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(call_.c));
    // The heuristic asks only whether there are scales, and how they are aligned.
    alignas(256) static float any_scale = 1;
    Addresses stand_ins;
    stand_ins[Slot::a_scales] = stand_ins[Slot::b_scales] = &any_scale;
    set_scales(stand_ins);

    std::vector<Candidate> found(max_candidates);
    int count = 0;
    const cublasStatus_t status = lt_.cublasLtMatmulAlgoGetHeuristic(
        lt_.handle.get(), operation_.get(), left_.get(), right_.get(), old_c_.get(), c_.get(),
        created, max_candidates, found.data(), &count);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED && status != CUBLAS_STATUS_INVALID_VALUE) {
      lt_.check(status);
    }
    found.resize(status == CUBLAS_STATUS_SUCCESS ? count : 0);
    return found;
  }

  void enqueue(const Candidate& candidate, const Addresses& addresses, CUstream stream) {
    set_scales(addresses);
    const BlasScalar alpha(problem_.alpha, compute_format(problem_));
    const BlasScalar beta(problem_.beta, compute_format(problem_));
    void* c = addresses[Slot::c];
    lt_.check(lt_.cublasLtMatmul(lt_.handle.get(), operation_.get(), alpha.bytes.data(),
                                 addresses[static_cast<Slot>(call_.left.role)], left_.get(),
                                 addresses[static_cast<Slot>(call_.right.role)], right_.get(),
                                 beta.bytes.data(), old_c_ == c_ ? c : nullptr, old_c_.get(), c,
                                 c_.get(), &candidate.algo, addresses.workspace(0),
                                 candidate.workspaceSize, stream));
  }

 private:
  using Layout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

  const Type& type_of(const BlasMatrix& matrix) const { return problem_.operand(matrix.role).type; }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t which, T value) {
    lt_.check(lt_.cublasLtMatmulDescSetAttribute(operation_.get(), which,
                                                 static_cast<const void*>(&value), sizeof(T)));
  }

  void set_scale_modes() {
#if CUBLAS_VERSION >= 120900
    for (const auto& [matrix, which] : {std::pair{call_.left, CUBLASLT_MATMUL_DESC_A_SCALE_MODE},
                                        {call_.right, CUBLASLT_MATMUL_DESC_B_SCALE_MODE}}) {
      if (type_of(matrix).scaling == Scaling::row) {
        set(which, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
      }
    }
#endif
  }

  void set_scales(const Addresses& addresses) {
    for (const auto& [matrix, which] : {std::pair{call_.left, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER},
                                        {call_.right, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER}}) {
      if (type_of(matrix).is_scaled()) {
        set(which, addresses[matrix.role == Role::a ? Slot::a_scales : Slot::b_scales]);
      }
    }
  }

  Layout layout(const BlasMatrix& matrix, int64_t rows, int64_t cols,
                std::optional<Format> format = {}) const {
    if (matrix.op != BlasOp::none) {
      std::swap(rows, cols);
    }
    cublasLtMatrixLayout_t created = nullptr;
    lt_.check(lt_.cublasLtMatrixLayoutCreate(
        &created, data_type(format ? Type{*format} : type_of(matrix)), rows, cols, matrix.ld));
    Layout owner = Library::own(created, lt_.cublasLtMatrixLayoutDestroy);
    const auto describe = [&](cublasLtMatrixLayoutAttribute_t which, auto value) {
      lt_.check(lt_.cublasLtMatrixLayoutSetAttribute(created, which, &value, sizeof(value)));
    };
    if (problem_.batch > 1) {
      describe(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(problem_.batch));
      describe(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
    }
    return owner;
  }

  uint32_t alignment(const BlasMatrix& matrix) const {
    const int64_t cells = problem_.operand(matrix.role).offset | matrix.ld |
                          (problem_.batch > 1 ? matrix.batch_stride : 0);
    const int64_t bytes = 256 | cells * info(type_of(matrix).element).cell_bytes();
    return 1U << std::countr_zero(static_cast<uint64_t>(bytes));
  }

  const Library& lt_;
  Problem problem_;
  BlasCall call_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  Layout left_;
  Layout right_;
  Layout c_;
  Layout old_c_;
};

class MatmulProgram : public gpu::StreamProgram {
 public:
  MatmulProgram(const OpenGpu& gpu, Matmul matmul, const Candidate& candidate)
      : StreamProgram(gpu.timer),
        stream_(gpu.stream),
        matmul_(std::move(matmul)),
        candidate_(candidate) {}

 protected:
  void enqueue(const Addresses& addresses) override {
    matmul_.enqueue(candidate_, addresses, stream_);
  }

 private:
  CUstream stream_;
  Matmul matmul_;
  Candidate candidate_;
};

/// Throws Unsupported for what can be ruled out without the library.
void screen(const Problem& problem) {
  for (const Role role : {Role::a, Role::b, Role::c}) {
    data_type(problem.operand(role).type);
  }
  const Format a = problem.a.type.element;
  const Format b = problem.b.type.element;
  if (a == Format::i32 || (a != b && !(is_fp8(a) && is_fp8(b)))) {
    throw Unsupported("cuBLASLt does not take " + types_of(problem));
  }
  if (std::min({problem.batch, problem.m, problem.n, problem.k}) == 0) {
    throw Unsupported("cuBLASLt does not take an empty problem");
  }
  // Its heuristic divides by zero on the first, and offers algorithms that fail on the second.
  if (static_cast<double>(problem.m) * static_cast<double>(problem.n) >= 0x1p38) {
    throw Unsupported("cuBLASLt takes a C of under 2^38 elements");
  }
  if (a == Format::i8 && (problem.a.offset | problem.b.offset) % 4 != 0) {
    throw Unsupported("cuBLASLt needs i8 operands that start at multiples of 4 bytes");
  }
  const bool row_scales =
      problem.a.type.scaling == Scaling::row || problem.b.type.scaling == Scaling::row;
  if (problem.batch > (row_scales ? 1 : std::numeric_limits<int32_t>::max())) {
    throw Unsupported("cuBLASLt takes under 2^31 batches, and only one with row scales");
  }
  if (is_fp8(problem.c.type.element) && problem.beta != 0.0) {
    throw Unsupported("cuBLASLt cannot read an 8-bit C, so beta must be 0");
  }
  map_to_blas(problem);
}

class CublasLtKernel : public LibraryKernel {
 public:
  explicit CublasLtKernel(const OpenGpu& gpu) : LibraryKernel("cublaslt[algo="), gpu_(gpu) {}

  void plan(const Problem& problem, Plan& plan, Facts& facts) override {
    const Library& lt = library_for(problem);
    Matmul matmul(lt, problem);
    plan.workspaces[0].bytes = static_cast<int64_t>(find_candidate(matmul, plan).workspaceSize);
    plan.contract = contract_of(problem, gpu_);
    facts.text("kernel_version", version_text("cuBLASLt", lt.cublasLtGetVersion()));
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan) override {
    Matmul matmul(library_for(problem), problem);
    const Candidate candidate = find_candidate(matmul, plan);
    return std::make_unique<MatmulProgram>(gpu_, std::move(matmul), candidate);
  }

 protected:
  size_t count_candidates(const Problem& problem) override {
    return Matmul(library_for(problem), problem).candidates().size();
  }

 private:
  const Library& library_for(const Problem& problem) {
    screen(problem);
    try {
      return library_ ? *library_ : library_.emplace();
    } catch (const std::runtime_error& error) {
      throw Unsupported(fmt::format("{}; set CUDA_HOME to the toolkit", error.what()));
    }
  }

  Candidate find_candidate(Matmul& matmul, const Plan& plan) const {
    const std::vector<Candidate> all = matmul.candidates();
    return all[index_of(
        plan, all.size(),
        "cuBLASLt has no algorithm for these types with this layout and alignment")];
  }

  OpenGpu gpu_;
  std::optional<Library> library_;
};

}  // namespace

std::unique_ptr<LibraryKernel> make_cublaslt_kernel(const OpenGpu& gpu) {
  return std::make_unique<CublasLtKernel>(gpu);
}

}  // namespace gemmbench::cuda
