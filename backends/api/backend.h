#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "backends/api/gemmbench_backend.h"
#include "backends/api/plan.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/result.h"

// The plug-in interface in C++, for both sides of it. gemmbench_backend.h states the contract of
// each call. The exceptions of errors.h cross the boundary as themselves, and any other as
// runtime_error.
namespace gemmbench {

struct DeviceInfo {
  std::string id;
  std::string name;
  std::string target;
  std::string driver_version;
  Mode mode = Mode::hardware;
  std::string problem;
  std::vector<std::string> environment;
  bool host_memory = false;
  int64_t memory_bytes = 0;
  int64_t cache_bytes = 0;
  double emulation_flops = 0;
  int64_t compute_units = 0;

  bool operator==(const DeviceInfo&) const = default;
};

struct BackendOptions {
  std::string target;
  std::string library;
  std::string keep_dir;
  std::string module_dir;
  std::string data_dir;
  int threads = 1;
  bool prepack = false;
  double timeout_s = 0;

  bool operator==(const BackendOptions&) const = default;
};

/// Figures for the result, by column name (see result_columns.cpp); other names go to `extra`.
/// They are kept even if the call then throws.
struct Facts {
  std::vector<std::pair<std::string, std::variant<double, std::string>>> entries;

  void number(std::string column, double value) { entries.emplace_back(std::move(column), value); }
  void text(std::string column, std::string value) {
    entries.emplace_back(std::move(column), std::move(value));
  }
};

struct Ceiling {
  double flops_per_s = 0;
  double bytes_per_s = 0;
};

/// A plan, loaded for one problem.
class Program {
 public:
  virtual ~Program() = default;
  virtual void prepare(const Addresses& /*addresses*/) {}
  virtual void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& facts) = 0;
};

/// An open device. It outlives its programs and buffers.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::vector<std::string> kernels(const Problem& problem) = 0;
  /// The default throws Unsupported, and the device then never sees a convolution.
  virtual std::vector<std::string> convolution_kernels(const Problem& problem);
  virtual Plan plan(const Problem& problem, const Problem* stands_for, Plan draft,
                    Facts& facts) = 0;
  virtual void inspect(const Plan& /*plan*/, Facts& /*facts*/) {}
  virtual std::unique_ptr<Program> load(const Problem& problem, const Plan& plan, Facts& facts) = 0;

  /// The defaults are plain host memory.
  virtual void* allocate(int64_t bytes);
  virtual void release(void* address);
  virtual void copy(void* to, const void* from, int64_t bytes, bool to_device);

  virtual Ceiling ceiling(const Problem& /*problem*/) { return {}; }
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::vector<DeviceInfo> devices(const BackendOptions& options) = 0;
  virtual std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) = 0;
};

/// The C table for a module's one backend:
///
///     const gb_backend* gemmbench_backend() {
///       return gemmbench::export_backend("mine", std::make_unique<MyBackend>());
///     }
const gb_backend* export_backend(const char* name, std::unique_ptr<Backend> backend);

}  // namespace gemmbench
