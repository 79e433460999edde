#include "backends/support/host_gemm/output_band.h"

#include <algorithm>

namespace gemmbench::host_gemm {

uint8_t* corner_of_c(const Job& job, const Window& band, const Window& block) {
  const Output& c = job.output;
  return c.data + band.batch * job.output_batch_bytes + band.line * c.row_stride +
         block.line * c.col_stride;
}

Runs runs_of_c(const Job& job, const Window& band, const Window& block) {
  const Output& c = job.output;
  const int bytes = c.encoding->bits / 8;
  const uint8_t* corner = corner_of_c(job, band, block);
  if (c.col_stride == bytes) {
    return {corner, block.lines * bytes, c.row_stride, band.lines};
  }
  return {corner, band.lines * bytes, c.col_stride, c.row_stride == bytes ? block.lines : 0};
}

void write_band(const Job& job, const Window& band, const Window& block, const Sums& sums) {
  if (job.wide != nullptr) {
    job.wide->write(band, block, sums.data, sums.stride);
    return;
  }
  const Movers& movers = *job.choice.movers;
  alignas(64) float band_scales[band_lines];
  alignas(64) float block_scales[max_run];
  Output to = job.output;
  to.data = corner_of_c(job, band, block);
  to.row_scales = job.streamed.read_line_scales(band, band_scales) ? band_scales : nullptr;
  to.col_scales = job.packed.read_line_scales(block, block_scales) ? block_scales : nullptr;
  if (band.lines == 1 || (block.lines > 1 && to.col_stride <= to.row_stride)) {
    movers.store(to, sums.data, sums.stride, band.lines, block.lines);
    return;
  }
  alignas(64) uint32_t transposed[chunk_words * band_lines];
  std::swap(to.row_stride, to.col_stride);
  std::swap(to.row_scales, to.col_scales);
  for (int64_t line = 0; line < block.lines; line += chunk_words) {
    const int64_t lines = std::min<int64_t>(chunk_words, block.lines - line);
    movers.transpose(sums.data + line, sums.stride, band.lines, lines, 1, transposed, band_lines);
    Output part = to;
    part.data += line * to.row_stride;
    part.row_scales = to.row_scales == nullptr ? nullptr : to.row_scales + line;
    movers.store(part, transposed, band_lines, lines, band.lines);
  }
}

}  // namespace gemmbench::host_gemm
