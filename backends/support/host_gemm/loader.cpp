#include "backends/support/host_gemm/loader.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

#include "backends/support/host_gemm/run_prefetcher.h"
#include "backends/support/host_gemm/value_tables.h"
#include "harness/gemm/multiples.h"

namespace gemmbench::host_gemm {
namespace {

constexpr int max_per_word = 4;

bool holds_words_of(const Type& type, Word word) {
  switch (word) {
    case Word::half_f64:
    case Word::f32:
      return type.element == Format::f32;
    case Word::bf16:
      return type.element == Format::bf16;
    case Word::i32:
      return type.element == Format::i32;
    case Word::i16:
      return type.element == Format::i16;
    default:
      return word == Word::i8;
  }
}

std::optional<Stored> stored_form(const Type& type, Word word) {
  const FormatInfo& format = info(type.element);
  if (type.block == 16 && format.bits == 4) {
    return Stored::float4_by_16;
  }
  if (type.block != 0 && (type.block != 32 || format.bits > 8)) {
    return std::nullopt;
  }
  if (format.is_integer()) {
    return format.bits > 8 ? std::nullopt
                           : std::optional(type.element == Format::i8 ? Stored::i8 : Stored::u8);
  }
  switch (format.bits) {
    case 4:
      return Stored::float4;
    case 6:
      return Stored::float6;
    case 8:
      // A table without signs has no place for a NaN at the code of -0.
      return word == Word::bf16 && format.specials == Specials::negative_zero
                 ? std::nullopt
                 : std::optional(Stored::float8);
    case 16:
      return type.element == Format::f16 ? Stored::f16 : Stored::bf16;
    default:
      return std::nullopt;
  }
}

const Decoder* find_decoder(const Engine& engine, const Type& type) {
  const std::span decoders(engine.decoders, engine.decoder_count);
  const auto form = stored_form(type, engine.word);
  const auto found = std::ranges::find(decoders, form, &Decoder::stored);
  return found == decoders.end() ? nullptr : &*found;
}

/// index / count, where count is a power of two.
int64_t divide(int64_t index, int count) {
  return index >> std::countr_zero(static_cast<unsigned>(count));
}

/// How far ahead to prefetch runs of that size. Hardware does not follow them from page to page.
int64_t rows_ahead(int64_t run_bytes) {
  return std::clamp<int64_t>(2 * prefetch_bytes / std::max<int64_t>(run_bytes, 1), 4, 32);
}

}  // namespace

bool runs_across_lines(const Problem& problem, Role role) {
  const MatrixView view(problem, role, {});
  return view.lines > 1 && (view.length == 1 || view.line_stride < view.step) &&
         view.line_stride != 0;
}

bool can_sweep(const Problem& problem, Role role, const Engine& engine) {
  const MatrixView view(problem, role, {});
  return engine.sweep != nullptr && runs_across_lines(problem, role) && view.line_stride == 1 &&
         view.type.block == 0 && holds_words_of(view.type, engine.word);
}

bool is_contiguous_along_k(const Problem& problem, Role role) {
  const MatrixView view(problem, role, {});
  return view.step == 1 && view.lines_per_cell == 1 && !runs_across_lines(problem, role);
}

bool is_one_piece(const Problem& problem, Role role) {
  const MatrixView view(problem, role, {});
  const int64_t padding = view.line_stride - view.length / view.steps_per_cell;
  return is_contiguous_along_k(problem, role) && padding >= 0 && padding * view.cell_bytes < 64;
}

Loader::Loader(const Problem& problem, Role role, const EngineChoice& choice, bool for_panel,
               const WideProduct* wide)
    : view_(problem, role, {}),
      role_(role),
      gatherer_(wide != nullptr && wide->gathers(role) ? wide : nullptr),
      engine_(choice.engine),
      movers_(choice.movers),
      encoding_(encoding_of(view_.type.element)),
      per_word_(engine_->chunk_length / chunk_words),
      runs_across_(runs_across_lines(problem, role)),
      holds_words_(gatherer_ == nullptr && view_.type.block == 0 &&
                   holds_words_of(view_.type, engine_->word)),
      shift_(engine_->word == Word::bf16 && !holds_words_ ? 16 : 0),
      chunk_bytes_(engine_->chunk_length * encoding_.bits / 8) {
  const int64_t strip_bytes = engine_->strip_lines * (view_.length * encoding_.bits / 8 + 64);
  lines_ahead_ = engine_->strip_lines * (prefetch_bytes / strip_bytes + 1);
  if (view_.type.block > 0) {
    scale_values_ = static_cast<const float*>(value_table(Table::scales, view_.type));
  }
  if (!is_contiguous_along_k(problem, role)) {
    return;
  }
  decoder_ = find_decoder(*engine_, view_.type);
  if (decoder_ != nullptr) {
    decode_lines_ = for_panel ? decoder_->for_panel : decoder_->for_strip;
    table_ = value_table(decoder_->table, view_.type);
  }
  if (holds_words_ || decoder_ != nullptr) {
    direct_chunks_ = view_.length / engine_->chunk_length;
  }
}

bool Loader::takes_arranged_panel() const {
  return decoder_ != nullptr && decoder_->arrange != nullptr &&
         (view_.type.block == 0 || view_.type.scale == Format::e8m0);
}

const uint8_t* Loader::cell(int64_t batch, int64_t line, int64_t at) const {
  const int64_t index = batch * view_.batch_stride +
                        divide(line, view_.lines_per_cell) * view_.line_stride +
                        divide(at, view_.steps_per_cell) * view_.step;
  return reinterpret_cast<const uint8_t*>(view_.data) + index * view_.cell_bytes;
}

const uint8_t* Loader::scale_codes(int64_t batch, int64_t line, int64_t at) const {
  const int64_t row = (view_.batch_stride == 0 ? 0 : batch) * view_.lines + line;
  return reinterpret_cast<const uint8_t*>(view_.scales) + row * view_.scales_per_line +
         divide(at, view_.type.block);
}

int64_t Loader::spare_bytes(const Window& window) const {
  const int64_t spare = (window.chunk + window.chunks) * engine_->chunk_length - view_.length;
  return divide(std::max<int64_t>(spare, 0) * 4, per_word_);
}

Lines Loader::lines_at(const Window& window) const {
  static constexpr uint8_t only_scale[8] = {};
  const int64_t line = window.line;
  const int64_t at = window.chunk * engine_->chunk_length;
  const bool by_block = view_.type.block > 0;
  return {.data = cell(window.batch, line, at),
          .stride = view_.line_stride * view_.cell_bytes * window.gap,
          .scales = by_block ? scale_codes(window.batch, line, at) : only_scale,
          .scale_stride = by_block ? view_.scales_per_line * window.gap : 0,
          .scale_mask = by_block ? -1 : 0,
          .table = table_,
          .encoding = &encoding_};
}

Ahead Loader::later_strip(const Window& window, bool whole_k, bool one_panel) const {
  if (runs_across_ || gatherer_ != nullptr) {
    return {};
  }
  const int64_t stride = view_.line_stride * view_.cell_bytes;
  const int64_t lines = engine_->strip_lines;
  const bool amx = uses_amx(*engine_);
  if (window.gap > 1) {
    // The next strip's lines follow these in memory.
    return {lines_at(window).data + prefetch_bytes / 4, stride * window.gap, chunk_bytes_};
  }
  const int64_t lead = amx ? 8 : 64;
  if (holds_words_ && window.chunks >= 2 * lead && (one_panel || !amx)) {
    // A whole strip ahead could leave the cache before its turn. Stay just ahead in these lines,
    // and move on to the next strip's as they end.
    const int64_t chunks = std::min(window.chunks, direct_chunks_ - window.chunk);
    return {.data = lines_at(window).data + lead * chunk_bytes_,
            .stride = stride,
            .step = chunk_bytes_,
            .jump_after = chunks - lead,
            .jump = lines * stride - chunks * chunk_bytes_,
            .lines = lines,
            .into_l1 = true};
  }
  if (!amx && whole_k && direct_chunks_ > 0 &&
      std::abs(stride - direct_chunks_ * chunk_bytes_) < 64) {
    // Strips are one piece of memory, which comes a tenth faster in the order of its addresses.
    const int64_t step = lines * chunk_bytes_;
    const uint8_t* later = cell(window.batch, window.line + lines_ahead_, 0);
    return {later + window.chunk * step, chunk_bytes_, step};
  }
  return {
      .data = cell(window.batch, window.line + lines_ahead_, window.chunk * engine_->chunk_length),
      .stride = stride,
      .step = chunk_bytes_,
      .lines = std::clamp<int64_t>(view_.lines - window.line - lines_ahead_, 0, lines)};
}

Ahead Loader::share_of(const Window& window, int64_t turn) const {
  const int64_t lines = engine_->strip_lines;
  const uint8_t* corner = cell(window.batch, window.line, window.chunk * engine_->chunk_length);
  if (direct_chunks_ > 0 && turn * lines < window.lines) {
    const int64_t stride = view_.line_stride * view_.cell_bytes;
    return {corner + turn * lines * stride, stride, chunk_bytes_};
  }
  if (!can_scatter(0)) {
    return {};
  }
  // A kernel goes down the rows, and takes a cache line of each for each line of its strip.
  const int64_t stride = view_.step * view_.cell_bytes;
  const int64_t width = lines * 64;
  const int64_t columns = ceil_div(window.lines * view_.cell_bytes, width);
  const int64_t row = turn / columns * window.chunks;
  const bool is_left = row < window.chunks * engine_->chunk_length;
  return {is_left ? corner + row * stride + turn % columns * width : nullptr, 64, stride};
}

void Loader::prefetch_scales(const Window& window) const {
  const int block = view_.type.block;
  if (block == 0 || runs_across_) {
    return;
  }
  const uint8_t* codes =
      scale_codes(window.batch, window.line + lines_ahead_, window.chunk * engine_->chunk_length);
  const int64_t last = divide(window.chunks * engine_->chunk_length, block);
  for (int line = 0; line < engine_->strip_lines;
       ++line, codes += view_.scales_per_line * window.gap) {
    for (int64_t at = 0; at < last + 64; at += 64) {
      __builtin_prefetch(codes + std::min(at, last), 0, 2);
    }
  }
}

void Loader::prefetch(const Window& window) const {
  if (direct_chunks_ > 0) {
    const int64_t at = window.chunk * engine_->chunk_length;
    const int64_t length = std::min(window.chunks * engine_->chunk_length, view_.length - at);
    RunPrefetcher({cell(window.batch, window.line, at), length * encoding_.bits / 8,
                   view_.line_stride * view_.cell_bytes, window.lines})
        .advance(INT64_MAX);
  }
}

void Loader::read_along(int64_t batch, int64_t line, int64_t at, int64_t count,
                        uint32_t* to) const {
  alignas(64) uint32_t values[max_run + chunk_words];
  const int64_t present = std::clamp<int64_t>(view_.length - at, 0, count);
  movers_->unpack({.cell = cell(batch, line, at),
                   .stride = view_.step * view_.cell_bytes,
                   .fills_cell = view_.steps_per_cell > 1,
                   .position = static_cast<int>(line & (view_.lines_per_cell - 1))},
                  encoding_.bits, present, values);
  if (!holds_words_) {
    movers_->decode(encoding_, present, values);
  }
  if (const int block = view_.type.block; block > 0) {
    float factors[max_run / chunk_words];
    const uint8_t* codes = scale_codes(batch, line, at);
    for (int64_t i = 0; i * block < present; ++i) {
      factors[i] = scale_values_[codes[i]];
    }
    movers_->scale(factors, block, present, values);
  }
  std::fill(values + present, values + count, 0);
  movers_->join(values, per_word_, shift_, 1, divide(count, per_word_), to);
}

void Loader::copy_lines(const Window& window, uint32_t* to, int64_t stride) const {
  const Lines from = lines_at(window);
  const int64_t bytes = std::min(window.chunks * chunk_bytes_,
                                 view_.length * view_.cell_bytes - window.chunk * chunk_bytes_);
  for (int64_t line = 0; line < window.lines; ++line, to += stride) {
    std::fill_n(to + (window.chunks - 1) * chunk_words, chunk_words, 0);
    if (bytes > 0) {
      std::memcpy(to, from.data + line * from.stride, bytes);
    }
  }
}

void Loader::read_lines(const Window& window, uint32_t* to, int64_t stride) const {
  if (gatherer_ != nullptr) {
    gatherer_->read_lines(role_, window, to, stride);
    return;
  }
  if (runs_across_) {
    alignas(64) uint32_t across[chunk_words * max_lines_across];
    for (int64_t chunk = 0; chunk < window.chunks; ++chunk) {
      read_across({window.batch, window.line, window.lines, window.chunk + chunk, 1}, across,
                  max_lines_across);
      movers_->transpose(across, max_lines_across, chunk_words, window.lines, 1,
                         to + chunk * chunk_words, stride);
    }
    return;
  }
  if (holds_words_ && view_.step == 1) {
    copy_lines(window, to, stride);
    return;
  }
  const int64_t direct = std::clamp<int64_t>(direct_chunks_ - window.chunk, 0, window.chunks);
  if (direct > 0) {
    decode_lines_(lines_at(window), window.lines, direct, to, stride);
  }
  const int64_t length = engine_->chunk_length;
  const int64_t per_run = divide(max_run, engine_->chunk_length);
  for (int64_t line = 0; direct < window.chunks && line < window.lines; ++line) {
    for (int64_t chunk = direct; chunk < window.chunks; chunk += per_run) {
      read_along(window.batch, window.line + line * window.gap, (window.chunk + chunk) * length,
                 std::min(per_run, window.chunks - chunk) * length,
                 to + line * stride + chunk * chunk_words);
    }
  }
}

Rows Loader::rows_at(const Window& window) const {
  const int64_t at = window.chunk * engine_->chunk_length;
  const int64_t stride = view_.step * view_.cell_bytes;
  return {.data = cell(window.batch, window.line, at),
          .stride = stride,
          .count = std::min(view_.length - at, window.chunks * engine_->chunk_length),
          .ahead = rows_ahead(window.lines * view_.cell_bytes) * stride};
}

void Loader::scatter(const Window& window, const Scatter& to) const {
  movers_->interleave(rows_at(window), per_word_, window.lines, to);
}

void Loader::read_across(const Window& window, uint32_t* to, int64_t stride) const {
  if (can_scatter(window.lines)) {
    scatter(window, {.data = to, .width = window.lines, .word_stride = stride});
    return;
  }
  constexpr int distance = max_run + chunk_words;
  alignas(64) uint32_t values[max_per_word * distance];
  alignas(64) float factors[max_run];
  const int64_t padded = round_up(window.lines, chunk_words);
  const int64_t run_stride = view_.line_stride * view_.cell_bytes;
  const int64_t run_bytes = divide(window.lines, view_.lines_per_cell) * run_stride;
  const int64_t ahead = rows_ahead(run_bytes);
  const int64_t first = window.chunk * engine_->chunk_length;
  for (int64_t at = first; at < first + engine_->chunk_length; ++at) {
    const int64_t part = at & (per_word_ - 1);
    uint32_t* run = values + part * distance;
    const int64_t present = at < view_.length ? window.lines : 0;
    if (present > 0) {
      const uint8_t* later =
          cell(window.batch, window.line, std::min(at + ahead, view_.length - 1));
      for (int64_t byte = 0; view_.line_stride == 1 && byte < run_bytes; byte += 64) {
        __builtin_prefetch(later + byte, 0, 2);
      }
      movers_->unpack({.cell = cell(window.batch, window.line, at),
                       .stride = run_stride,
                       .fills_cell = view_.lines_per_cell > 1,
                       .position = static_cast<int>(at & (view_.steps_per_cell - 1))},
                      encoding_.bits, present, run);
      if (!holds_words_) {
        movers_->decode(encoding_, present, run);
      }
    }
    if (const int block = view_.type.block; block > 0 && present > 0) {
      if (at == first || (at & (block - 1)) == 0) {
        const uint8_t* codes = scale_codes(window.batch, window.line, at);
        for (int64_t i = 0; i < padded; ++i) {
          factors[i] = i < present ? scale_values_[codes[i * view_.scales_per_line]] : 0;
        }
      }
      movers_->scale(factors, 1, present, run);
    }
    std::fill(run + present, run + padded, 0);
    if (part == per_word_ - 1) {
      movers_->join(values, per_word_, shift_, distance, window.lines, to);
      to += stride;
    }
  }
}

bool Loader::read_line_scales(const Window& window, float* to) const {
  if (!view_.type.is_scaled() || view_.type.block > 0) {
    return false;
  }
  for (int64_t line = 0; line < window.lines; ++line) {
    to[line] = static_cast<float>(view_.scale(window.batch, window.line + line, 0));
  }
  return true;
}

}  // namespace gemmbench::host_gemm
