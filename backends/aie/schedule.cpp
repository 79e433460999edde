#include "backends/aie/schedule.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

/// Recent versions of the whole-array design run row blocks in pairs.
int64_t padded_rows(int64_t rows, int64_t step_rows) {
  return rows <= step_rows ? step_rows : round_up(rows, 2 * step_rows);
}

std::array<std::pair<std::string, int64_t*>, 7> setting_fields(Tiling& tiling) {
  return {{{"columns", &tiling.columns},
           {"tile_m", &tiling.tile.m},
           {"tile_n", &tiling.tile.n},
           {"tile_k", &tiling.tile.k},
           {"chunk_m", &tiling.chunk.m},
           {"chunk_n", &tiling.chunk.n},
           {"chunk_k", &tiling.chunk.k}}};
}

/// "3 launches of 64x512x256", or "64/32x512x256" where the passes differ in their rows.
std::string describe_launches(const Schedule& schedule) {
  std::vector<int64_t> rows;
  for (const LaunchKind& kind : schedule.passes()) {
    if (rows.empty() || rows.back() != kind.size.m) {
      rows.push_back(kind.size.m);
    }
  }
  const Tile& chunk = schedule.tiling.chunk;
  return fmt::format("{:.0f} launch{} of {}x{}x{}", schedule.launches(),
                     schedule.launches() == 1 ? "" : "es", fmt::join(rows, "/"), chunk.n, chunk.k);
}

std::string describe_padding(const Schedule& schedule) {
  const Tile& chunk = schedule.tiling.chunk;
  const Shape& shape = schedule.shape;
  std::string text;
  const auto add = [&](char axis, int copies, int64_t size, int64_t padded) {
    if (padded != copies * size) {
      text += fmt::format("{}{} {}{}->{}", text.empty() ? "; pads " : ", ", axis,
                          copies == 1 ? "" : fmt::format("{}x", copies), size, padded);
    }
  };
  // The rows are those of the first pass, which holds every piece of A.
  add('M', schedule.split.a_pieces, shape.m,
      ceil_div(shape.m, chunk.m) * schedule.passes().front().size.m);
  add('N', 1, shape.n, round_up(shape.n, chunk.n));
  add('K', 1, shape.k, round_up(shape.k, chunk.k));
  return text;
}

}  // namespace

Schedule::Schedule(const Problem& problem, const Tiling& chosen)
    : split(split_types(problem)),
      tiling(chosen),
      shape{problem.batch, problem.m * split.parts, problem.n, problem.k * split.parts} {}

std::vector<LaunchKind> Schedule::passes() const {
  std::vector<LaunchKind> kinds;
  for (int pass = 0; pass < split.b_pieces; ++pass) {
    const int64_t rows =
        tiling.fixed_rows > 0
            ? tiling.fixed_rows
            : padded_rows(tiling.chunk.m * split.a_pieces_in_pass(pass), core_rows * tiling.tile.m);
    kinds.push_back({.input = split.piece,
                     .columns = tiling.columns,
                     .tile = tiling.tile,
                     .size = {rows, tiling.chunk.n, tiling.chunk.k},
                     .b_transposed = tiling.b_transposed});
  }
  return kinds;
}

double Schedule::chunks() const {
  return static_cast<double>(shape.batch) * static_cast<double>(ceil_div(shape.m, tiling.chunk.m)) *
         static_cast<double>(ceil_div(shape.n, tiling.chunk.n)) *
         static_cast<double>(ceil_div(shape.k, tiling.chunk.k));
}

double Schedule::array_macs() const {
  double per_chunk = 0;
  for (const LaunchKind& kind : passes()) {
    per_chunk += macs(kind);
  }
  return chunks() * per_chunk;
}

double Schedule::waste() const {
  const double useful = static_cast<double>(shape.batch) * static_cast<double>(shape.m) *
                        static_cast<double>(shape.n) * static_cast<double>(shape.k);
  return useful == 0 ? 0 : 1 - useful / array_macs();
}

double time_bound_s(const Array& array, const Schedule& schedule) {
  double per_chunk = 0;
  for (const LaunchKind& kind : schedule.passes()) {
    per_chunk += time_bound_s(array, kind);
  }
  return schedule.chunks() * per_chunk;
}

std::string describe_host_side(const Schedule& schedule, const Problem& problem) {
  if (schedule.launches() == 0) {
    return "no launches";
  }
  const std::string split = describe(schedule.split, problem);
  return describe_launches(schedule) + describe_padding(schedule) + (split.empty() ? "" : "; ") +
         split;
}

std::string describe(const Schedule& schedule, const Problem& problem) {
  const Tiling& tiling = schedule.tiling;
  const std::string tiles = fmt::format("{}x{}x{} tiles on {}x{} cores; ", tiling.tile.m,
                                        tiling.tile.n, tiling.tile.k, core_rows, tiling.columns);
  return (schedule.launches() == 0 ? "" : tiles) + describe_host_side(schedule, problem);
}

std::map<std::string, std::string> to_settings(const Tiling& tiling) {
  Tiling copy = tiling;
  std::map<std::string, std::string> settings;
  for (const auto& [key, value] : setting_fields(copy)) {
    settings[key] = std::to_string(*value);
  }
  return settings;
}

Tiling tiling_from_settings(const std::map<std::string, std::string>& settings) {
  constexpr int64_t largest = int64_t{1} << 24;
  Tiling tiling;
  for (const auto& [key, value] : setting_fields(tiling)) {
    const auto found = settings.find(key);
    if (found == settings.end()) {
      throw InputError(fmt::format("the AIE plan lacks its setting '{}'", key));
    }
    *value = parse_integer(found->second, key);
    if (*value < 1 || *value > largest) {
      throw InputError(fmt::format("{} is {}; it must be from 1 to {}", key, *value, largest));
    }
  }
  return tiling;
}

}  // namespace gemmbench::aie
