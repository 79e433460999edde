#include "backends/rocm/rocblas_kernel.h"

#include <fmt/format.h>

#include "backends/support/blas_mapping.h"

namespace gemmbench::rocm {
namespace {

constexpr const char* library_variable = "GEMMBENCH_ROCBLAS_LIBRARY";

// Debian 12 has no rocBLAS headers. These declarations have not changed since ROCm 5.
enum Status {
  success = 0,
  not_implemented = 2,
  memory_error = 5,
  excluded_from_build = 14,
  arch_mismatch = 15
};

using GemmStridedBatchedEx = int(void* handle, int op_a, int op_b, int32_t m, int32_t n, int32_t k,
                                 const void* alpha, const void* a, int a_type, int32_t lda,
                                 int64_t stride_a, const void* b, int b_type, int32_t ldb,
                                 int64_t stride_b, const void* beta, const void* c, int c_type,
                                 int32_t ldc, int64_t stride_c, void* d, int d_type, int32_t ldd,
                                 int64_t stride_d, int32_t batches, int compute_type, int algorithm,
                                 int32_t solution, uint32_t flags);

int datatype(Format format) {
  static const std::map<Format, int> codes = {
      {Format::f16, 150}, {Format::f32, 151}, {Format::f64, 152}, {Format::c32, 154},
      {Format::c64, 155}, {Format::i8, 160},  {Format::i32, 162}, {Format::bf16, 168}};
  return codes.at(format);
}

void require_types(const Problem& problem) {
  static const std::vector<std::string> offered = {"f64,f64,f64", "f32,f32,f32",    "f16,f16,f16",
                                                   "f16,f16,f32", "bf16,bf16,bf16", "bf16,bf16,f32",
                                                   "i8,i8,i32",   "c32,c32,c32",    "c64,c64,c64"};
  if (std::ranges::count(offered, types_of(problem)) == 0) {
    throw Unsupported("rocBLAS does not take " + types_of(problem));
  }
}

}  // namespace

struct Rocblas::Library {
  SharedLibrary file{library_candidates("librocblas", {5, 4, 3, 0}, library_variable)};
  GemmStridedBatchedEx* gemm =
      file.require<GemmStridedBatchedEx>("rocblas_gemm_strided_batched_ex");
  gpu::Handle handle;

  void check(int status, std::string_view call) const {
    if (status == success) {
      return;
    }
    const std::string message = fmt::format(
        "{}: {}", call, file.require<const char*(int)>("rocblas_status_to_string")(status));
    if (status == not_implemented || status == excluded_from_build || status == arch_mismatch) {
      throw Unsupported(message);
    }
    if (status == memory_error) {
      throw OutOfMemory(message);
    }
    throw std::runtime_error(message);
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(file.require<int(Arguments...)>(name)(arguments...), name);
  }
};

namespace {

class RocblasProgram : public gpu::StreamProgram {
 public:
  RocblasProgram(gpu::LaunchTimer& timer, const Rocblas::Library& library, const Problem& problem)
      : StreamProgram(timer),
        library_(library),
        call_(map_to_blas(problem)),
        batches_(problem.batch),
        input_type_(datatype(problem.a.type.element)),
        output_type_(datatype(problem.c.type.element)),
        compute_type_(datatype(compute_format(problem))),
        alpha_(problem.alpha, compute_format(problem)),
        beta_(problem.beta, compute_format(problem)) {}

 private:
  void enqueue(const Addresses& addresses) override {
    const auto& [m, n, k, left, right, c] = call_;
    void* result = addresses[Slot::c];
    library_.check(
        library_.gemm(library_.handle.get(), cblas_code(left.op), cblas_code(right.op), m, n, k,
                      alpha_.bytes.data(), addresses[static_cast<Slot>(left.role)], input_type_,
                      left.ld, left.batch_stride, addresses[static_cast<Slot>(right.role)],
                      input_type_, right.ld, right.batch_stride, beta_.bytes.data(), result,
                      output_type_, c.ld, c.batch_stride, result, output_type_, c.ld,
                      c.batch_stride, batches_, compute_type_, 0, 0, 0),
        "rocblas_gemm_strided_batched_ex");
  }

  const Rocblas::Library& library_;
  BlasCall call_;
  int64_t batches_;
  int input_type_;
  int output_type_;
  int compute_type_;
  BlasScalar alpha_;
  BlasScalar beta_;
};

}  // namespace

Rocblas::Rocblas(const HipLibrary& hip, Mode mode) : hip_(hip), mode_(mode) {}

Rocblas::~Rocblas() = default;

Rocblas::Library& Rocblas::library() {
  // The real one is tied to the real libamdhip64, and aborts without a GPU.
  if (mode_ != Mode::hardware && environment_variable(library_variable).empty()) {
    throw Unsupported("rocBLAS does not run on the emulator");
  }
  try {
    if (!library_) {
      library_ = std::make_unique<Library>();
    }
  } catch (const std::runtime_error& error) {
    throw Unsupported(fmt::format("rocBLAS is not installed: {}", error.what()));
  }
  return *library_;
}

Plan Rocblas::plan(const Problem& problem, const std::string& target, Facts& facts) {
  require_types(problem);
  map_to_blas(problem);
  if (problem.batch > INT32_MAX) {
    throw Unsupported("rocBLAS takes a batch below 2^31");
  }
  std::array<char, 256> version{};
  library().call("rocblas_get_version_string", version.data(), version.size());
  facts.text("kernel_version", version.data());
  // The look-up goes on to the libraries that it depends on. Our stream and buffers would mean
  // nothing to another HIP.
  if (auto* its_own = library().file.find<decltype(::hipStreamCreate)>("hipStreamCreate");
      its_own != nullptr && its_own != hip_.hipStreamCreate) {
    throw Unsupported(
        fmt::format("rocBLAS {} is linked to another HIP library than the one in use; set {} to a "
                    "rocBLAS of the same ROCm",
                    version.data(), library_variable));
  }
  // The same matrix cores as in tiled.toml, and so the same contract.
  const bool narrow = info(problem.a.type.element).bits == 16;
  return {.kernel = std::string(rocblas_name),
          .contract = {.truncation_block = narrow ? 4 : 0,
                       .flushes_subnormals = narrow && target == "gfx90a"}};
}

std::unique_ptr<Program> Rocblas::load(const Problem& problem, gpu::LaunchTimer& timer,
                                       void* stream) {
  Library& blas = library();
  if (!blas.handle) {
    void* handle = nullptr;
    blas.call("rocblas_create_handle", &handle);
    blas.handle = {handle, blas.file.require<int(void*)>("rocblas_destroy_handle")};
    blas.call("rocblas_set_stream", handle, stream);
    // With atomics it may add the parts of a split K in the output's own format.
    constexpr int atomics_not_allowed = 0;
    blas.call("rocblas_set_atomics_mode", handle, atomics_not_allowed);
  }
  return std::make_unique<RocblasProgram>(timer, blas, problem);
}

}  // namespace gemmbench::rocm
