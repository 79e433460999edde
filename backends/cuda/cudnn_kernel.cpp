#include <cudnn_graph.h>
#include <fmt/format.h>

#include <map>

#include "backends/cuda/library_kernel.h"
#include "backends/cuda/toolkit.h"
#include "backends/support/gpu/plan_program.h"
#include "backends/support/tensor_axes.h"

namespace gemmbench::cuda {
namespace {

struct Library {
  explicit Library(CUstream stream) {
    cudnnHandle_t created = nullptr;
    check(cudnnCreate(&created));
    handle = {created, cudnnDestroy};
    check(cudnnSetStream(created, stream));
  }

  void check(cudnnStatus_t status) const {
    if (status != CUDNN_STATUS_SUCCESS) {
      throw std::runtime_error(fmt::format("cuDNN: {}", cudnnGetErrorString(status)));
    }
  }

  SharedLibrary library = open_toolkit_library("cudnn", CUDNN_MAJOR);
  GEMMBENCH_SYMBOL(cudnnCreate);
  GEMMBENCH_SYMBOL(cudnnDestroy);
  GEMMBENCH_SYMBOL(cudnnSetStream);
  GEMMBENCH_SYMBOL(cudnnGetVersion);
  GEMMBENCH_SYMBOL(cudnnGetErrorString);
  GEMMBENCH_SYMBOL(cudnnBackendCreateDescriptor);
  GEMMBENCH_SYMBOL(cudnnBackendDestroyDescriptor);
  GEMMBENCH_SYMBOL(cudnnBackendSetAttribute);
  GEMMBENCH_SYMBOL(cudnnBackendGetAttribute);
  GEMMBENCH_SYMBOL(cudnnBackendFinalize);
  GEMMBENCH_SYMBOL(cudnnBackendExecute);
  std::shared_ptr<cudnnContext> handle;
};

using Attribute = cudnnBackendAttributeName_t;
using AttributeType = cudnnBackendAttributeType_t;

constexpr size_t max_engines = 8;

/// One of cuDNN's objects, which keeps alive those that it was given.
class Descriptor {
 public:
  Descriptor(const Library& dnn, cudnnBackendDescriptorType_t type) : dnn_(&dnn) {
    cudnnBackendDescriptor_t created = nullptr;
    dnn.check(dnn.cudnnBackendCreateDescriptor(type, &created));
    handle_ = {created, dnn.cudnnBackendDestroyDescriptor};
  }

  cudnnBackendDescriptor_t get() const { return handle_.get(); }

  template <class T>
  Descriptor& set(Attribute name, AttributeType type, const std::vector<T>& values) {
    dnn_->check(dnn_->cudnnBackendSetAttribute(get(), name, type, std::ssize(values),
                                               static_cast<const void*>(values.data())));
    return *this;
  }
  Descriptor& set(Attribute name, const std::vector<int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& link(Attribute name, const Descriptor& part) {
    parts_.push_back(part);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{part.get()});
  }

  bool try_finalize() { return dnn_->cudnnBackendFinalize(get()) == CUDNN_STATUS_SUCCESS; }
  Descriptor& finalize() {
    if (const auto status = dnn_->cudnnBackendFinalize(get()); status != CUDNN_STATUS_SUCCESS) {
      throw Unsupported(
          fmt::format("cuDNN refuses this convolution: {}", dnn_->cudnnGetErrorString(status)));
    }
    return *this;
  }

  /// Fills `values`, and cuts it to the number that there are.
  template <class T>
  std::vector<T> read(Attribute name, AttributeType type, std::vector<T> values) const {
    int64_t count = 0;
    dnn_->check(dnn_->cudnnBackendGetAttribute(get(), name, type, std::ssize(values), &count,
                                               static_cast<void*>(values.data())));
    values.resize(std::min(count, std::ssize(values)));
    return values;
  }
  int64_t number(Attribute name) const {
    return read(name, CUDNN_TYPE_INT64, std::vector<int64_t>(1)).at(0);
  }
  std::vector<Descriptor> parts(Attribute name, cudnnBackendDescriptorType_t type,
                                size_t most) const {
    std::vector<Descriptor> found;
    std::vector<cudnnBackendDescriptor_t> handles(most);
    for (cudnnBackendDescriptor_t& handle : handles) {
      handle = found.emplace_back(*dnn_, type).get();
      found.back().parts_.push_back(*this);
    }
    found.erase(found.begin() + std::ssize(read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles)),
                found.end());
    return found;
  }

 private:
  const Library* dnn_;
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> handle_;
};

struct Engine {
  Descriptor configuration;
  Contract contract;
  int64_t index;                        ///< cuDNN's own number for it
  std::optional<Descriptor> execution;  ///< made when first wanted, which may compile a kernel
};

cudnnDataType_t data_type(const Problem& problem) {
  static const std::map<Format, cudnnDataType_t> types = {{Format::f64, CUDNN_DATA_DOUBLE},
                                                          {Format::f32, CUDNN_DATA_FLOAT},
                                                          {Format::f16, CUDNN_DATA_HALF},
                                                          {Format::bf16, CUDNN_DATA_BFLOAT16}};
  const Format format = problem.a.type.element;
  if (!types.contains(format) || problem.b.type != problem.a.type ||
      problem.c.type != problem.a.type) {
    throw Unsupported("cuDNN takes one of f64, f32, f16 and bf16 for all three tensors, not " +
                      types_of(problem));
  }
  return types.at(format);
}

Descriptor describe_tensor(const Library& dnn, const Problem& problem, Role role) {
  const auto [sizes, strides] = axes_of(problem.convolution.value(), role);
  return Descriptor(dnn, CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, std::vector{data_type(problem)})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, sizes)
      .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {"abc"[static_cast<size_t>(role)]})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {32})
      .finalize();
}

/// cuDNN finds the groups from the channels of the input and the filter.
Descriptor describe_window(const Library& dnn, const Convolution& convolution, bool is_f64) {
  const auto each = [&](int64_t SpatialAxis::* member) {
    std::vector<int64_t> values;
    for (const SpatialAxis& axis : std::span(convolution.axes).last(convolution.rank)) {
      values.push_back(axis.*member);
    }
    return values;
  };
  return Descriptor(dnn, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
           std::vector{is_f64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT})
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
           std::vector{CUDNN_CROSS_CORRELATION})
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {convolution.rank})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, each(&SpatialAxis::pad))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, each(&SpatialAxis::pad))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, each(&SpatialAxis::dilation))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, each(&SpatialAxis::stride))
      .finalize();
}

struct OperationNames {
  cudnnBackendDescriptorType_t type;
  Attribute a, b, c, window, alpha, beta;
};

/// By direction.
constexpr std::array<OperationNames, 3> operation_names = {{
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
}};

Descriptor describe_graph(const Library& dnn, const Problem& problem) {
  const OperationNames& names =
      operation_names.at(static_cast<size_t>(problem.convolution->direction));
  const bool is_f64 = problem.a.type.element == Format::f64;
  Descriptor operation(dnn, names.type);
  operation.link(names.a, describe_tensor(dnn, problem, Role::a))
      .link(names.b, describe_tensor(dnn, problem, Role::b))
      .link(names.c, describe_tensor(dnn, problem, Role::c))
      .link(names.window, describe_window(dnn, *problem.convolution, is_f64));
  for (const auto& [name, value] : {std::pair{names.alpha, 1.0F}, {names.beta, 0.0F}}) {
    if (is_f64) {
      operation.set(name, CUDNN_TYPE_DOUBLE, std::vector<double>{value});
    } else {
      operation.set(name, CUDNN_TYPE_FLOAT, std::vector{value});
    }
  }
  return Descriptor(dnn, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .link(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation.finalize())
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, std::vector{dnn.handle.get()})
      .finalize();
}

std::vector<Descriptor> ask_heuristic(const Library& dnn, const Descriptor& graph,
                                      cudnnBackendHeurMode_t mode) {
  constexpr size_t most = 64;
  Descriptor heuristic(dnn, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, std::vector{mode});
  if (!heuristic.try_finalize()) {
    return {};
  }
  return heuristic.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most);
}

/// Nothing for an engine that transforms or rounds its inputs: Winograd, FFT, and tf32, which is
/// what tensor cores make of f32.
std::optional<Contract> contract_of(const Descriptor& engine, Format format, const OpenGpu& gpu) {
  const auto notes =
      engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                  std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
  const auto has = [&](auto note) { return std::ranges::count(notes, note) > 0; };
  const bool tensor_cores = has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  if (has(CUDNN_NUMERICAL_NOTE_WINOGRAD) || has(CUDNN_NUMERICAL_NOTE_FFT) ||
      has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) || (tensor_cores && format == Format::f32)) {
    return std::nullopt;
  }
  Contract contract;
  if (info(format).bits == 16 && tensor_cores) {
    contract.truncation_block = gpu.truncation_block();
  }
  if (info(format).bits == 16 && has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)) {
    contract.partial_sum_bits = format == Format::f16 ? 11 : 8;
  }
  return contract;
}

std::vector<Engine> find_engines(const Library& dnn, const Problem& problem, const OpenGpu& gpu) {
  const Descriptor graph = describe_graph(dnn, problem);
  std::vector<Engine> engines;
  for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (const Descriptor& configuration : ask_heuristic(dnn, graph, mode)) {
      const Descriptor engine =
          configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)
              .at(0);
      const auto contract = contract_of(engine, problem.a.type.element, gpu);
      if (contract && engines.size() < max_engines) {
        engines.push_back(
            {configuration, *contract, engine.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX), {}});
      }
    }
    if (!engines.empty()) {
      break;
    }
  }
  return engines;
}

const Descriptor& execution_of(const Library& dnn, Engine& engine) {
  if (!engine.execution) {
    engine.execution =
        Descriptor(dnn, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
            .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine.configuration)
            .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, std::vector{dnn.handle.get()})
            .finalize();
  }
  return *engine.execution;
}

class EngineProgram : public gpu::StreamProgram {
 public:
  EngineProgram(gpu::LaunchTimer& timer, const Library& dnn, Descriptor execution)
      : StreamProgram(timer), dnn_(dnn), execution_(std::move(execution)) {}

 protected:
  void enqueue(const Addresses& addresses) override {
    Descriptor buffers(dnn_, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    buffers.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {'a', 'b', 'c'})
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
             std::vector{addresses[Slot::a], addresses[Slot::b], addresses[Slot::c]})
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
             std::vector{addresses.workspace(0)})
        .finalize();
    dnn_.check(dnn_.cudnnBackendExecute(dnn_.handle.get(), execution_.get(), buffers.get()));
  }

 private:
  const Library& dnn_;
  Descriptor execution_;
};

class CudnnKernel : public LibraryKernel {
 public:
  explicit CudnnKernel(const OpenGpu& gpu) : LibraryKernel("cudnn[engine="), gpu_(gpu) {}

  void plan(const Problem& problem, Plan& plan, Facts& facts) override {
    Engine& engine = find_engine(problem, plan);
    plan.workspaces[0].bytes =
        execution_of(library(), engine).number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    plan.contract = engine.contract;
    facts.text("kernel_version", version_text("cuDNN", library().cudnnGetVersion()));
    facts.text("plan", fmt::format("eng{}", engine.index));
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan) override {
    Engine& engine = find_engine(problem, plan);
    return std::make_unique<EngineProgram>(gpu_.timer, library(), execution_of(library(), engine));
  }

 protected:
  size_t count_candidates(const Problem& problem) override { return engines_for(problem).size(); }

 private:
  const Library& library() {
    try {
      return library_ ? *library_ : library_.emplace(gpu_.stream);
    } catch (const std::runtime_error& error) {
      throw Unsupported(fmt::format("{}; put cuDNN's folder on LD_LIBRARY_PATH", error.what()));
    }
  }

  std::vector<Engine>& engines_for(const Problem& problem) {
    data_type(problem);
    if (last_problem_ != problem) {
      last_engines_ = find_engines(library(), problem, gpu_);
      last_problem_ = problem;
    }
    return last_engines_;
  }

  Engine& find_engine(const Problem& problem, const Plan& plan) {
    std::vector<Engine>& all = engines_for(problem);
    return all[index_of(
        plan, all.size(),
        "cuDNN has no engine for this convolution, but for Winograd, FFT and tf32")];
  }

  OpenGpu gpu_;
  std::optional<Library> library_;
  std::optional<Problem> last_problem_;
  std::vector<Engine> last_engines_;  ///< kept, since a problem is asked about many times
};

}  // namespace

std::unique_ptr<LibraryKernel> make_cudnn_kernel(const OpenGpu& gpu) {
  return std::make_unique<CudnnKernel>(gpu);
}

}  // namespace gemmbench::cuda
