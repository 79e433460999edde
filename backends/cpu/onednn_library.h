#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backends/support/shared_library.h"
#include "harness/gemm/convolution.h"

namespace gemmbench::cpu {

/// The part of oneDNN's C interface that our kernels need, the same for versions 2 and 3.
/// It is declared here because each version's headers describe only that version.
class OneDnn {
 public:
  /// Owns a oneDNN object, and must not outlive the library.
  using Handle = std::shared_ptr<void>;

  enum class DataType : int { f16 = 1, bf16, f32, s32, s8, u8, f64, f8_e5m2 = 9, f8_e4m3 };
  enum class Use : int {
    source = 1,
    destination = 17,
    weights = 33,
    source_gradient = 129,
    destination_gradient = 145,
    weights_gradient = 161,
  };
  struct Argument {
    Use use;
    void* memory;
  };

  /// Opens $GEMMBENCH_ONEDNN, or else the newest version that the loader finds.
  OneDnn();

  int major_version() const { return major_; }
  const std::string& version() const { return version_; }

  // These four give descriptors, and throw Unsupported if oneDNN declines.
  /// With no strides, oneDNN chooses the layout.
  Handle describe_layout(DataType type, std::span<const int64_t> sizes,
                         std::span<const int64_t> strides) const;
  Handle describe_matmul(const Handle& a, const Handle& b, const Handle& c, float alpha,
                         float beta) const;
  /// `layouts` are those of A, B and C.
  Handle describe_convolution(const Convolution& convolution,
                              std::span<const Handle, 3> layouts) const;
  Handle describe_reorder(const Handle& from, const Handle& to) const;

  std::string implementation(const Handle& descriptor) const;
  Handle layout_in(const Handle& descriptor, Use use) const;
  bool is_same_layout(const Handle& one, const Handle& other) const;
  int64_t bytes(const Handle& layout) const;

  Handle make_primitive(const Handle& descriptor) const;
  /// A view of memory that `bind` supplies.
  Handle make_memory(const Handle& layout) const;
  Argument bind(Use use, const Handle& memory, void* address) const;
  /// Returns when the primitive has finished.
  void execute(const Handle& primitive, std::span<const Argument> arguments) const;

 private:
  template <typename... Arguments>
  void call(const char* function, Arguments... arguments) const;
  template <typename... Arguments>
  Handle create(const char* function, const char* destructor, Arguments... arguments) const;
  void check(int status, const char* function) const;
  Handle describe_direction(const Convolution& convolution, Direction direction, void* input,
                            void* filter, void* output, void* forward) const;
  Handle make_attributes(float alpha, float beta) const;

  SharedLibrary library_;
  int major_ = 0;
  std::string version_;
  Handle engine_;
  Handle stream_;
  // Looked up once, because they are called while the clock runs.
  int (*set_data_handle_)(void* memory, void* address);
  int (*execute_)(void* primitive, void* stream, int count, const Argument* arguments);
  int (*wait_)(void* stream);
};

}  // namespace gemmbench::cpu
