#include "backends/support/host_convolution/stager.h"

#include <algorithm>
#include <cstring>

#include "backends/support/host_gemm/blocking.h"
#include "backends/support/host_gemm/value_tables.h"

namespace gemmbench::host_gemm {
namespace {

/// Elements that are converted at a time, and room for the vectors that run past them.
constexpr int64_t piece = 512;
constexpr int64_t row_words = piece + 4 * chunk_words;
constexpr int max_per_word = 4;

/// Where an axis has one place, either order describes the tensor; the one with longer runs wins.
bool runs_along_channels(const Tensor& tensor) {
  return tensor.pixels() == 1 || (tensor.channels_last && tensor.channels > 1);
}

}  // namespace

/// The loops of one copy, slowest first. The last is contiguous on both sides.
struct Stager::Copy {
  struct Loop {
    int64_t count;
    int64_t stride;
    int64_t pitch;
    bool is_summed;
  };
  std::array<Loop, 5> loops;
  int depth = 0;
};

Stager::Stager(const Tensor& tensor, Format format, const EngineChoice& choice, int summed_axis,
               const Axes& capacity, std::optional<Panel> panel)
    : movers_(choice.movers),
      encoding_(encoding_of(format)),
      per_word_(choice.engine->chunk_length / chunk_words),
      holds_elements_(encoding_.bits * per_word_ == 32),
      shift_(choice.engine->word == Word::bf16 && !holds_elements_ ? 16 : 0),
      summed_axis_(summed_axis),
      order_(runs_along_channels(tensor) ? std::array{0, 2, 3, 4, 1} : std::array{0, 1, 2, 3, 4}),
      extent_{tensor.outer, tensor.channels, tensor.extent[0], tensor.extent[1], tensor.extent[2]},
      capacity_(capacity),
      turned_(panel && panel->line_axis != order_.back() ? panel : std::nullopt) {
  capacity_[summed_axis] = ceil_div(capacity[summed_axis], per_word_);
  const int64_t width = turned_ ? capacity[turned_->line_axis] : 1;
  int64_t bytes = encoding_.bits / 8;
  copy_words_ = 1;
  words_ = width;
  for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
    const bool turns = turned_ && turned_->line_axis == *axis;
    stride_[*axis] = bytes;
    copy_pitch_[*axis] = copy_words_;
    pitch_[*axis] = turns ? 1 : words_;
    bytes *= extent_[*axis];
    copy_words_ *= turns ? turned_->lanes : capacity_[*axis];
    words_ *= turns ? 1 : capacity_[*axis];
  }
}

void Stager::stage(const std::byte* tensor, const Box& box, uint32_t* to) {
  values_.resize((max_per_word + 1) * row_words);
  if (!turned_) {
    copy_box(tensor, box, to);
    return;
  }
  const auto [axis, lanes] = *turned_;
  unturned_.resize(copy_words_ + chunk_words);
  const int64_t width = capacity_[axis];
  const int64_t outers =
      ceil_div(box.count[outer_axis], summed_axis_ == outer_axis ? per_word_ : 1);
  for (int64_t line = 0; line < box.count[axis]; line += lanes) {
    Box part = box;
    part.first[axis] += line;
    part.count[axis] = std::min<int64_t>(lanes, box.count[axis] - line);
    copy_box(tensor, part, unturned_.data());
    for (int64_t outer = 0; outer < (axis == outer_axis ? 1 : outers); ++outer) {
      movers_->transpose(unturned_.data() + outer * copy_pitch_[outer_axis], copy_pitch_[axis],
                         lanes, copy_pitch_[axis], 1, to + outer * pitch_[outer_axis] + line,
                         width);
    }
  }
}

void Stager::copy_box(const std::byte* tensor, const Box& box, uint32_t* to) {
  const auto* from = reinterpret_cast<const uint8_t*>(tensor);
  Box inside{};
  Axes count = box.count;
  bool has_padding = false;
  for (int axis = first_pixel_axis; axis < 5; ++axis) {
    inside.first[axis] = std::clamp<int64_t>(-box.first[axis], 0, box.count[axis]);
    inside.count[axis] = count[axis] = std::max<int64_t>(
        std::min(box.count[axis], extent_[axis] - box.first[axis]) - inside.first[axis], 0);
    has_padding = has_padding || count[axis] < box.count[axis];
  }
  // The zeros of the last box are still there, but only outside what it had of the tensor.
  if (has_padding && inside != last_inside_) {
    std::fill_n(to, copy_words_, 0);
  }
  last_inside_ = has_padding ? std::optional(inside) : std::nullopt;
  if (std::ranges::count(count, 0) > 0) {
    return;
  }
  Copy copy;
  for (const int axis : order_) {
    from += (box.first[axis] + inside.first[axis]) * stride_[axis];
    to += inside.first[axis] * copy_pitch_[axis];
    Copy::Loop loop{count[axis], stride_[axis], copy_pitch_[axis],
                    axis == summed_axis_ && per_word_ > 1};
    // A loop that continues where this one ends becomes a part of it.
    for (; copy.depth > 0; --copy.depth) {
      const Copy::Loop& before = copy.loops[copy.depth - 1];
      const int64_t words = loop.is_summed ? loop.count / per_word_ : loop.count;
      const bool continues =
          before.stride == loop.count * loop.stride && before.pitch == words * loop.pitch &&
          (!loop.is_summed || (axis == order_.back() && loop.count % per_word_ == 0));
      if (before.is_summed || (before.count > 1 && !continues)) {
        break;
      }
      loop.count *= before.count;
    }
    copy.loops[copy.depth++] = loop;
  }
  copy_axis(copy, 0, from, 1, to);
}

/// `planes` is the number of elements in a word, where an outer loop is the summed one.
void Stager::copy_axis(const Copy& copy, int depth, const uint8_t* from, int64_t planes,
                       uint32_t* to) {
  const Copy::Loop loop = copy.loops[depth];
  if (depth + 1 == copy.depth) {
    copy_run(from, loop.count, planes, to);
    return;
  }
  const int64_t step = loop.is_summed ? per_word_ : 1;
  for (int64_t i = 0; i < loop.count; i += step, from += step * loop.stride, to += loop.pitch) {
    copy_axis(copy, depth + 1, from, loop.is_summed ? std::min(step, loop.count - i) : planes, to);
  }
}

void Stager::read_values(const uint8_t* from, int64_t count, uint32_t* values) const {
  movers_->unpack({.cell = from, .stride = encoding_.bits / 8}, encoding_.bits, count, values);
  if (!holds_elements_) {
    movers_->decode(encoding_, count, values);
  }
}

void Stager::copy_run(const uint8_t* from, int64_t count, int64_t planes, uint32_t* to) {
  const int64_t bytes = encoding_.bits / 8;
  const bool joins_neighbours = summed_axis_ == order_.back() || per_word_ == 1;
  if (holds_elements_ && joins_neighbours) {
    to[(count - 1) / per_word_] = 0;
    std::memcpy(to, from, count * bytes);
    return;
  }
  uint32_t* values = values_.data();
  uint32_t* joined = per_word_ == 1 ? values : values + max_per_word * row_words;
  for (int64_t done = 0; done < count; done += piece) {
    const int64_t length = std::min(piece, count - done);
    const int64_t words = joins_neighbours ? ceil_div(length, per_word_) : length;
    for (int64_t plane = 0; plane < (joins_neighbours ? 1 : per_word_); ++plane) {
      if (plane < planes) {
        read_values(from + done * bytes + plane * stride_[summed_axis_], length,
                    values + plane * row_words);
      } else {
        std::fill_n(values + plane * row_words, length, 0);
      }
    }
    if (per_word_ > 1) {
      std::fill_n(values + length, per_word_, 0);
      movers_->join(values, per_word_, shift_, joins_neighbours ? 1 : row_words, words, joined);
    }
    to = std::copy_n(joined, words, to);
  }
}

}  // namespace gemmbench::host_gemm
