#include "backends/command/request.h"

#include <fmt/format.h>

#include <span>
#include <vector>

#include "backends/support/tensor_axes.h"
#include "harness/gemm/text.h"

// Every text here is a type's name or a path under /proc, so none needs escaping.
namespace gemmbench::command {
namespace {

std::string format_buffer(const SharedFiles::Place& place, int64_t bytes, Format element) {
  return fmt::format(R"("file":"{}","offset":{},"bytes":{},"element":"{}")", place.file,
                     place.offset, bytes, info(element).name);
}

std::string format_axes(const Problem& problem, Role role) {
  const Operand& x = problem.operand(role);
  const CellGrid grid = cell_grid(problem, role);
  auto [shape, strides] = problem.convolution
                              ? axes_of(*problem.convolution, role)
                              : TensorAxes{{problem.batch, grid.rows, grid.cols},
                                           {x.batch_stride, x.row_stride, x.col_stride}};
  for (int64_t& stride : strides) {
    stride *= info(x.type.element).cell_bytes();
  }
  return fmt::format(R"("shape":[{}],"strides":[{}])", fmt::join(shape, ","),
                     fmt::join(strides, ","));
}

std::string format_geometry(const Convolution& convolution) {
  const auto list = [&](int64_t SpatialAxis::* member) {
    return replace_all(axes_text(convolution, member), "x", ",");
  };
  return fmt::format(
      R"("direction":"{}","padding":[{}],"stride":[{}],"dilation":[{}],"groups":{},)",
      to_string(convolution.direction), list(&SpatialAxis::pad), list(&SpatialAxis::stride),
      list(&SpatialAxis::dilation), convolution.groups);
}

std::string format_operand(const Problem& problem, Role role, const Addresses& addresses,
                           const SharedFiles& files) {
  const Operand& x = problem.operand(role);
  std::string text = fmt::format(R"({},"type":"{}",{},"conjugate":{},"packing":"{}")",
                                 format_buffer(files.locate(addresses[static_cast<Slot>(role)]),
                                               data_bytes(problem, role), x.type.element),
                                 to_string(x.type), format_axes(problem, role), x.conjugate,
                                 x.packing == Packing::k ? "k" : "mn");
  if (x.type.is_scaled()) {
    const void* scales = addresses[role == Role::a ? Slot::a_scales : Slot::b_scales];
    text +=
        fmt::format(R"(,"scales":{{{},"block":{},"per_row":{}}})",
                    format_buffer(files.locate(scales), scale_bytes(problem, role), x.type.scale),
                    x.type.block, scales_per_row(problem, role));
  }
  return "{" + text + "}";
}

}  // namespace

std::string format_request(const Problem& problem, const Addresses& addresses,
                           const SharedFiles& files) {
  const auto operand = [&](Role role) { return format_operand(problem, role, addresses, files); };
  return fmt::format(R"({{"batch":{},"m":{},"n":{},"k":{},"alpha":{},"alpha_im":{},)"
                     R"("beta":{},"beta_im":{},{}"a":{},"b":{},"c":{}}})"
                     "\n",
                     problem.batch, problem.m, problem.n, problem.k, problem.alpha.real(),
                     problem.alpha.imag(), problem.beta.real(), problem.beta.imag(),
                     problem.convolution ? format_geometry(*problem.convolution) : "",
                     operand(Role::a), operand(Role::b), operand(Role::c));
}

}  // namespace gemmbench::command
