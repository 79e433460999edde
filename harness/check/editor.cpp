#include "harness/check/editor.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace gemmbench::check {

void Editor::save(const MatrixView& view, const Strip& strip) {
  Seal& seal = *std::ranges::find(seals_, view.data, [](const Seal& s) { return s.buffer().data; });
  std::byte* first = view.cell(strip.batch, strip.line, strip.at);
  const int64_t cells =
      (strip.at + strip.count - 1) / view.steps_per_cell - strip.at / view.steps_per_cell + 1;
  const int64_t runs = view.step == 1 ? 1 : cells;
  const Saved saved{&seal, first, view.step * view.cell_bytes, runs,
                    cells / runs * view.cell_bytes};
  const size_t start = old_bytes_.size();
  old_bytes_.resize(start + runs * saved.bytes);
  saved.for_each_run([&](const std::byte* address, int64_t offset) {
    std::memcpy(&old_bytes_[start + offset], address, saved.bytes);
  });
  saved_.push_back(saved);
}

void Editor::write(const MatrixView& view, Strip start, std::span<const double> values) {
  while (!values.empty()) {
    start.count = static_cast<int>(std::min<size_t>(values.size(), max_strip));
    save(view, start);
    write_strip(view, start, values.data());
    start.at += start.count;
    values = values.subspan(start.count);
  }
}

void Editor::generate(const MatrixView& view, Strip line, const std::function<double()>& value) {
  std::array<double, max_strip> values;
  for (line.at = 0; line.at < view.length; line.at += max_strip) {
    const auto piece = std::span(values).first(std::min<int64_t>(max_strip, view.length - line.at));
    std::ranges::generate(piece, value);
    write(view, line, piece);
  }
}

void Editor::fill(const MatrixView& view, Strip line, double value) {
  std::array<double, max_strip> values;
  const auto piece = std::span(values).first(std::min<int64_t>(max_strip, view.length));
  std::ranges::fill(piece, value);
  for (line.at = 0; line.at < view.length; line.at += max_strip) {
    write(view, line, piece.first(std::min<int64_t>(max_strip, view.length - line.at)));
  }
}

void Editor::set(const MatrixView& view, const Strip& element, double value) {
  save(view, element);
  view.set_element(element.batch, element.line, element.at, value);
}

void Editor::undo() {
  for (; !saved_.empty(); saved_.pop_back()) {
    const Saved& saved = saved_.back();
    const size_t start = old_bytes_.size() - saved.runs * saved.bytes;
    saved.for_each_run([&](std::byte* address, int64_t offset) {
      std::memcpy(address, &old_bytes_[start + offset], saved.bytes);
    });
    old_bytes_.resize(start);
  }
}

std::vector<double> read_line(const MatrixView& view, int64_t batch, int64_t line, int part) {
  std::vector<double> values(view.length);
  for (int64_t at = 0; at < view.length; at += max_strip) {
    const int count = static_cast<int>(std::min<int64_t>(max_strip, view.length - at));
    read_strip(view, {.batch = batch, .line = line, .at = at, .count = count, .part = part},
               &values[at]);
  }
  return values;
}

}  // namespace gemmbench::check
