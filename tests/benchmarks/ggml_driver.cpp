// Times one product in ggml's CPU backend with the harness's sampler and cold caches.
//
// This is a program rather than a backend because ggml rounds activations to suit the weights, so
// the check would rightly refuse to time it. A loose comparison shows that it ran the product.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <random>

#include "backends/support/shared_library.h"
#include "backends/support/stopwatch.h"
#include "harness/gemm/text.h"
#include "harness/gemm/workload.h"
#include "harness/run/cold_cache.h"
#include "harness/run/settings.h"
#include "harness/run/timing.h"

namespace gemmbench {
namespace {

constexpr int ggml_f32 = 0;
/// Quantising is slow, so the weights repeat after this many rows.
constexpr int64_t distinct_rows = 64;

int weight_type(const Type& type) {
  const std::map<std::string, int> codes{
      {"f32", ggml_f32}, {"f16", 1}, {"i8", /*Q8_0*/ 8}, {"bf16", 30}, {"mxfp4", 39}};
  const auto found = codes.find(to_string(type));
  if (found == codes.end()) {
    throw std::runtime_error(fmt::format("ggml has no {} weights", to_string(type)));
  }
  return found->second;
}

/// Values that every weight type holds exactly, or nearly.
std::vector<float> random_values(int64_t count, unsigned seed) {
  constexpr std::array choices{-6.0F, -3.0F, -1.5F, -0.5F, 0.5F, 1.5F, 3.0F, 6.0F};
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return choices[(random() >> 8) % choices.size()]; });
  return values;
}

/// One graph in ggml, whose objects are opaque pointers that live until the program ends.
class GgmlProduct {
 public:
  GgmlProduct(const std::filesystem::path& folder, const Problem& problem, int threads, bool repack)
      : base_({folder / "libggml-base.so"}),
        cpu_({folder / "libggml-cpu.so"}),
        shape_(problem.shape()),
        type_(weight_type(problem.b.type)),
        backend_(call("ggml_backend_cpu_init")) {
    call<void>("ggml_backend_cpu_set_n_threads", backend_, threads);
    void* plain = call("ggml_backend_cpu_buffer_type");
    for (void* buffer_type : repack ? repacking_buffer_types() : std::vector{plain}) {
      if (build_graph(buffer_type, plain)) {
        fill();
        return;
      }
    }
    throw std::runtime_error("ggml has no such kernel for this shape and type");
  }

  double time_cold_launch() const {
    for (void* tensor : {weights_, activations_, result_}) {
      evict_from_caches(
          {call<const std::byte*>("ggml_get_data", tensor), call<size_t>("ggml_nbytes", tensor)});
    }
    const auto compute = cpu_.require<int(void*, void*)>("ggml_backend_graph_compute");
    const Stopwatch stopwatch;
    compute(backend_, graph_);
    return stopwatch.seconds();
  }

  void check_last_element() const {
    const float* a = &a_[(shape_.m - 1) * shape_.k];
    const float* b = &b_[(shape_.n - 1) % distinct_rows * shape_.k];
    double expected = 0;
    double squares = 0;
    for (int64_t k = 0; k < shape_.k; ++k) {
      expected += a[k] * b[k];
      squares += a[k] * b[k] * a[k] * b[k];
    }
    const float actual = call<float*>("ggml_get_data", result_)[shape_.m * shape_.n - 1];
    if (!(std::abs(actual - expected) <= 0.05 * std::sqrt(squares))) {
      throw std::runtime_error(fmt::format("ggml gave {} for {}", actual, expected));
    }
  }

  std::string version() const { return call<const char*>("ggml_version"); }

 private:
  template <class Return = void*, class... Arguments>
  Return call(const char* function, Arguments... arguments) const {
    return cpu_.require<Return(Arguments...)>(function)(arguments...);
  }

  std::vector<void*> repacking_buffer_types() const {
    void* registry = call("ggml_backend_cpu_reg");
    const auto list = call<void** (*)(void*)>("ggml_backend_reg_get_proc_address", registry,
                                              "ggml_backend_dev_get_extra_bufts");
    std::vector<void*> types;
    for (void** type = list(call("ggml_backend_get_device", backend_)); *type != nullptr; ++type) {
      types.push_back(*type);
    }
    return types;
  }

  bool build_graph(void* weights_buffer_type, void* other_buffer_type) {
    struct Parameters {
      size_t metadata_bytes = size_t{1} << 20;
      void* metadata = nullptr;
      bool data_is_elsewhere = true;
    };
    void* constants = call("ggml_init", Parameters{});
    void* variables = call("ggml_init", Parameters{});
    weights_ = call("ggml_new_tensor_2d", constants, type_, shape_.k, shape_.n);
    activations_ = call("ggml_new_tensor_2d", variables, ggml_f32, shape_.k, shape_.m);
    result_ = call("ggml_mul_mat", variables, weights_, activations_);
    graph_ = call("ggml_new_graph", variables);
    call<void>("ggml_build_forward_expand", graph_, result_);
    const char* allocate = "ggml_backend_alloc_ctx_tensors_from_buft";
    return call(allocate, constants, weights_buffer_type) != nullptr &&
           call(allocate, variables, other_buffer_type) != nullptr &&
           call<bool>("ggml_backend_supports_op", backend_, result_);
  }

  void fill() {
    a_ = random_values(shape_.m * shape_.k, 1);
    b_ = random_values(distinct_rows * shape_.k, 2);
    const auto row_bytes = call<size_t>("ggml_row_size", type_, shape_.k);
    std::vector<std::byte> rows(row_bytes * std::max(shape_.n, distinct_rows));
    call<size_t>("ggml_quantize_chunk", type_, b_.data(), rows.data(), int64_t{0}, distinct_rows,
                 shape_.k, /*importance=*/nullptr);
    for (int64_t row = distinct_rows; row < shape_.n; ++row) {
      std::copy_n(&rows[row % distinct_rows * row_bytes], row_bytes, &rows[row * row_bytes]);
    }
    call<void>("ggml_backend_tensor_set", weights_, rows.data(), size_t{0}, row_bytes * shape_.n);
    call<void>("ggml_backend_tensor_set", activations_, a_.data(), size_t{0},
               a_.size() * sizeof(float));
  }

  SharedLibrary base_;  ///< opened first, since the other has no path by which to find it
  SharedLibrary cpu_;
  Shape shape_;
  int type_;
  void* backend_;
  void* weights_ = nullptr;
  void* activations_ = nullptr;
  void* result_ = nullptr;
  void* graph_ = nullptr;
  std::vector<float> a_;
  std::vector<float> b_;
};

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4) {
    throw std::runtime_error("usage: peer_ggml LIBRARY_FOLDER CASE THREADS plain|repacked");
  }
  const Problem problem = parse_workload(parse_case(arguments[1])).problem;
  if (problem.batch != 1 || flops(problem) == 0 || problem.k % 32 != 0) {
    throw std::runtime_error("needs one batch, no size of 0, and a K that is a multiple of 32");
  }
  const GgmlProduct product(arguments[0], problem, parse_integer(arguments[2], "THREADS"),
                            arguments[3] == "repacked");
  product.time_cold_launch();
  product.check_last_element();
  const auto sample = [&](int64_t count) {
    std::vector<double> seconds(count);
    std::ranges::generate(seconds, [&] { return product.time_cold_launch(); });
    return seconds;
  };
  const double median_s =
      summarize(collect_samples(sample, RunSettings{}.time_budget_s).seconds).median_s;
  fmt::print(R"({{"status": "pass", "gflops": {}, "kernel_version": "ggml {}"}})",
             flops(problem) / median_s / 1e9, product.version());
}

}  // namespace
}  // namespace gemmbench

int main(int argc, char** argv) {
  try {
    gemmbench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
