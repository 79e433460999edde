#include "backends/command/request.h"

#include <fmt/format.h>

// Every text here is a type's name or a path under /proc, so none needs escaping.
namespace gemmbench::command {
namespace {

std::string format_buffer(const SharedFiles::Place& place, int64_t bytes, Format element) {
  return fmt::format(R"("file":"{}","offset":{},"bytes":{},"element":"{}")", place.file,
                     place.offset, bytes, info(element).name);
}

std::string format_operand(const Problem& problem, Role role, const Addresses& addresses,
                           const SharedFiles& files) {
  const Operand& x = problem.operand(role);
  const int64_t cell = info(x.type.element).cell_bytes();
  const CellGrid grid = cell_grid(problem, role);
  std::string text = fmt::format(
      R"({},"type":"{}","shape":[{},{},{}],"strides":[{},{},{}],"conjugate":{},"packing":"{}")",
      format_buffer(files.locate(addresses[static_cast<Slot>(role)]), data_bytes(problem, role),
                    x.type.element),
      to_string(x.type), problem.batch, grid.rows, grid.cols, x.batch_stride * cell,
      x.row_stride * cell, x.col_stride * cell, x.conjugate, x.packing == Packing::k ? "k" : "mn");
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
                     R"("beta":{},"beta_im":{},"a":{},"b":{},"c":{}}})"
                     "\n",
                     problem.batch, problem.m, problem.n, problem.k, problem.alpha.real(),
                     problem.alpha.imag(), problem.beta.real(), problem.beta.imag(),
                     operand(Role::a), operand(Role::b), operand(Role::c));
}

}  // namespace gemmbench::command
