#include "backends/cpu/onednn_library.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "harness/gemm/errors.h"

namespace gemmbench::cpu {
namespace {

// Values from dnnl_types.h of versions 2.6 and 3.13.
constexpr int status_out_of_memory = 1;
constexpr int status_invalid_arguments = 2;
constexpr int status_unimplemented = 3;
constexpr int engine_cpu = 1;
constexpr unsigned stream_in_order = 1;
constexpr int format_tag_any = 1;
constexpr int query_implementation = 8;
constexpr int forward_training = 64;
constexpr int convolution_direct = 1;
constexpr int eltwise_linear_v2 = 0x7f;
constexpr int eltwise_linear_v3 = 0x26;
using Dimensions = std::array<int64_t, 12>;

struct Version {
  int major;
  int minor;
  int patch;
};

/// In version 2 the caller holds descriptors, as structs. The largest of ours has under 6,000
/// bytes.
OneDnn::Handle make_v2_descriptor() {
  return std::make_shared<std::array<int64_t, 1024>>();
}

Dimensions padded(std::span<const int64_t> values) {
  Dimensions dimensions{};
  std::ranges::copy(values, dimensions.begin());
  return dimensions;
}

std::vector<std::string> library_names() {
  if (const std::string chosen = environment_variable("GEMMBENCH_ONEDNN"); !chosen.empty()) {
    return {chosen};
  }
  return {"libdnnl.so.3", "libdnnl.so.2"};
}

}  // namespace

template <typename... Arguments>
void OneDnn::call(const char* function, Arguments... arguments) const {
  check(library_.require<int(Arguments...)>(function)(arguments...), function);
}

template <typename... Arguments>
OneDnn::Handle OneDnn::create(const char* function, const char* destructor,
                              Arguments... arguments) const {
  const auto destroy = library_.require<int(void*)>(destructor);
  void* object = nullptr;
  call(function, &object, arguments...);
  return {object, destroy};
}

void OneDnn::check(int status, const char* function) const {
  if (status == 0) {
    return;
  }
  const std::string message =
      fmt::format("{}: {} returned {}", version_, function,
                  library_.require<const char*(int)>("dnnl_status2str")(status));
  if (status == status_unimplemented || status == status_invalid_arguments) {
    throw Unsupported(message);
  }
  if (status == status_out_of_memory) {
    throw OutOfMemory(message);
  }
  throw std::runtime_error(message);
}

OneDnn::OneDnn()
    : library_(library_names()),
      set_data_handle_(library_.require<int(void*, void*)>("dnnl_memory_set_data_handle")),
      execute_(library_.require<int(void*, void*, int, const Argument*)>("dnnl_primitive_execute")),
      wait_(library_.require<int(void*)>("dnnl_stream_wait")) {
  const Version& found = *library_.require<const Version*()>("dnnl_version")();
  major_ = found.major;
  version_ = fmt::format("oneDNN {}.{}.{}", found.major, found.minor, found.patch);
  if (major_ != 2 && major_ != 3) {
    throw Unsupported(fmt::format("{} is neither version 2 nor 3", version_));
  }
  engine_ = create("dnnl_engine_create", "dnnl_engine_destroy", engine_cpu, size_t{0});
  stream_ = create("dnnl_stream_create", "dnnl_stream_destroy", engine_.get(), stream_in_order);
}

OneDnn::Handle OneDnn::describe_layout(DataType type, std::span<const int64_t> sizes,
                                       std::span<const int64_t> strides) const {
  const int rank = static_cast<int>(sizes.size());
  const Dimensions all_sizes = padded(sizes);
  const Dimensions all_strides = padded(strides);
  const auto describe = [&](const char* v2_function, const char* v3_function, auto arrangement) {
    if (major_ == 3) {
      return create(v3_function, "dnnl_memory_desc_destroy", rank, all_sizes.data(), type,
                    arrangement);
    }
    Handle layout = make_v2_descriptor();
    call(v2_function, layout.get(), rank, all_sizes.data(), type, arrangement);
    return layout;
  };
  if (strides.empty()) {
    return describe("dnnl_memory_desc_init_by_tag", "dnnl_memory_desc_create_with_tag",
                    format_tag_any);
  }
  return describe("dnnl_memory_desc_init_by_strides", "dnnl_memory_desc_create_with_strides",
                  all_strides.data());
}

OneDnn::Handle OneDnn::make_attributes(float alpha, float beta) const {
  const Handle steps = create("dnnl_post_ops_create", "dnnl_post_ops_destroy");
  if (alpha != 1 && major_ == 2) {
    call("dnnl_post_ops_append_eltwise", steps.get(), 1.0F, eltwise_linear_v2, alpha, 0.0F);
  } else if (alpha != 1) {
    call("dnnl_post_ops_append_eltwise", steps.get(), eltwise_linear_v3, alpha, 0.0F);
  }
  if (beta != 0 && major_ == 2) {
    call("dnnl_post_ops_append_sum", steps.get(), beta);
  } else if (beta != 0) {
    call("dnnl_post_ops_append_sum", steps.get(), beta, /*zero_point=*/0, /*type_of_c=*/0);
  }
  Handle attributes = create("dnnl_primitive_attr_create", "dnnl_primitive_attr_destroy");
  call("dnnl_primitive_attr_set_post_ops", attributes.get(), steps.get());
  return attributes;
}

OneDnn::Handle OneDnn::describe_matmul(const Handle& a, const Handle& b, const Handle& c,
                                       float alpha, float beta) const {
  const Handle attributes = make_attributes(alpha, beta);
  const void* none = nullptr;
  if (major_ == 3) {
    return create("dnnl_matmul_primitive_desc_create", "dnnl_primitive_desc_destroy", engine_.get(),
                  a.get(), b.get(), /*bias=*/none, c.get(), attributes.get());
  }
  const Handle operation = make_v2_descriptor();
  call("dnnl_matmul_desc_init", operation.get(), a.get(), b.get(), /*bias=*/none, c.get());
  return create("dnnl_primitive_desc_create", "dnnl_primitive_desc_destroy", operation.get(),
                attributes.get(), engine_.get(), /*hint=*/none);
}

/// A backward direction is given the descriptor of the forward one.
OneDnn::Handle OneDnn::describe_direction(const Convolution& convolution, Direction direction,
                                          void* input, void* filter, void* output,
                                          void* forward) const {
  Dimensions strides{};
  Dimensions gaps{};  // A dilation of 1 leaves no gap between taps.
  Dimensions pads{};
  for (int i = 0; i < convolution.rank; ++i) {
    const SpatialAxis& axis = convolution.axes[3 - convolution.rank + i];
    strides[i] = axis.stride;
    gaps[i] = axis.dilation - 1;
    pads[i] = axis.pad;
  }
  const void* none = nullptr;
  const auto describe = [&](std::string_view name, auto... leading) {
    if (major_ == 3) {
      const auto ending_with = [&](auto... trailing) {
        return create(fmt::format("dnnl_convolution_{}_primitive_desc_create", name).c_str(),
                      "dnnl_primitive_desc_destroy", engine_.get(), leading..., output,
                      strides.data(), gaps.data(), pads.data(), pads.data(), trailing...);
      };
      return forward == nullptr ? ending_with(/*attributes=*/none) : ending_with(forward, none);
    }
    const Handle operation = make_v2_descriptor();
    call(fmt::format("dnnl_dilated_convolution_{}_desc_init", name).c_str(), operation.get(),
         leading..., output, strides.data(), gaps.data(), pads.data(), pads.data());
    return create("dnnl_primitive_desc_create", "dnnl_primitive_desc_destroy", operation.get(),
                  /*attributes=*/none, engine_.get(), forward);
  };
  if (direction == Direction::forward) {
    return describe("forward", forward_training, convolution_direct, input, filter, /*bias=*/none);
  }
  return direction == Direction::backward_data
             ? describe("backward_data", convolution_direct, input, filter)
             : describe("backward_weights", convolution_direct, input, filter, /*bias=*/none);
}

OneDnn::Handle OneDnn::describe_convolution(const Convolution& convolution,
                                            std::span<const Handle, 3> layouts) const {
  const Direction direction = convolution.direction;
  const bool for_weights = direction == Direction::backward_weights;
  void* input = layouts[direction == Direction::forward ? 0 : (for_weights ? 1 : 2)].get();
  void* filter = layouts[for_weights ? 2 : 1].get();
  void* output = layouts[direction == Direction::forward ? 2 : 0].get();
  const Handle forward =
      describe_direction(convolution, Direction::forward, input, filter, output, nullptr);
  return direction == Direction::forward
             ? forward
             : describe_direction(convolution, direction, input, filter, output, forward.get());
}

OneDnn::Handle OneDnn::describe_reorder(const Handle& from, const Handle& to) const {
  const void* attributes = nullptr;
  return create("dnnl_reorder_primitive_desc_create", "dnnl_primitive_desc_destroy", from.get(),
                engine_.get(), to.get(), engine_.get(), attributes);
}

std::string OneDnn::implementation(const Handle& descriptor) const {
  const char* name = "";
  call("dnnl_primitive_desc_query", descriptor.get(), query_implementation, 0, &name);
  return name;
}

OneDnn::Handle OneDnn::layout_in(const Handle& descriptor, Use use) const {
  static const std::map<Use, int> queries = {
      {Use::source, 129},           {Use::source_gradient, 130}, {Use::weights, 131},
      {Use::weights_gradient, 132}, {Use::destination, 133},     {Use::destination_gradient, 134}};
  const auto query = library_.require<void*(void*, int, int)>("dnnl_primitive_desc_query_md");
  // The layout is a part of the descriptor, so it shares that one's owner.
  return {descriptor, query(descriptor.get(), queries.at(use), 0)};
}

bool OneDnn::is_same_layout(const Handle& one, const Handle& other) const {
  return library_.require<int(void*, void*)>("dnnl_memory_desc_equal")(one.get(), other.get()) != 0;
}

int64_t OneDnn::bytes(const Handle& layout) const {
  return library_.require<size_t(void*)>("dnnl_memory_desc_get_size")(layout.get());
}

OneDnn::Handle OneDnn::make_primitive(const Handle& descriptor) const {
  return create("dnnl_primitive_create", "dnnl_primitive_destroy", descriptor.get());
}

OneDnn::Handle OneDnn::make_memory(const Handle& layout) const {
  void* no_buffer = nullptr;
  return create("dnnl_memory_create", "dnnl_memory_destroy", layout.get(), engine_.get(),
                no_buffer);
}

OneDnn::Argument OneDnn::bind(Use use, const Handle& memory, void* address) const {
  check(set_data_handle_(memory.get(), address), "dnnl_memory_set_data_handle");
  return {use, memory.get()};
}

void OneDnn::execute(const Handle& primitive, std::span<const Argument> arguments) const {
  check(execute_(primitive.get(), stream_.get(), static_cast<int>(arguments.size()),
                 arguments.data()),
        "dnnl_primitive_execute");
  check(wait_(stream_.get()), "dnnl_stream_wait");
}

}  // namespace gemmbench::cpu
