#include "backends/aie/emulator/array_model.h"

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include "backends/aie/emulator/walk.h"
#include "backends/aie/mlir.h"
#include "backends/support/host_gemm/host_gemm.h"

namespace gemmbench::aie {
namespace {

/// Memory that is not cleared, so that pages are touched only once.
struct Buffer {
  explicit Buffer(int64_t size)
      : bytes(size), data(std::make_unique_for_overwrite<std::byte[]>(size)) {}

  int64_t bytes;
  std::unique_ptr<std::byte[]> data;
};

/// One step of one wave.
struct Step {
  const Wave* wave;
  int64_t index;
};

/// What a channel of a shim carries in one wave: its transfers, one after another.
class Stream {
 public:
  Stream(const Wave& wave, Role operand, int64_t column, int64_t position)
      : wave_(wave), operand_(operand), column_(column) {
    seek(position);
  }

  /// As Cursor::advance. The walk has made sure that the stream is long enough.
  template <typename Visit>
  void advance(int64_t count, const Visit& visit) {
    for (int64_t passed = 0; passed < count;) {
      if (left_ == 0) {
        seek(0);
      }
      const int64_t part = std::min(count - passed, left_);
      cursor_.advance(part, [&](int64_t address, int64_t length, int64_t done) {
        visit(address, length, passed + done);
      });
      passed += part;
      left_ -= part;
    }
  }

 private:
  /// Goes to `position`, counted from the end of the present transfer.
  void seek(int64_t position) {
    while (left_ == 0) {
      const Transfer& transfer = wave_[next_++];
      if (transfer.operand != operand_ || transfer.column != column_) {
        continue;
      }
      if (position < transfer.pattern.elements()) {
        cursor_ = Cursor(transfer.pattern, position);
        left_ = transfer.pattern.elements() - position;
      }
      position -= transfer.pattern.elements();
    }
  }

  const Wave& wave_;
  Role operand_;
  int64_t column_;
  size_t next_ = 0;
  Cursor cursor_{Pattern{}, 0};
  int64_t left_ = 0;
};

void copy_flushing_subnormals(const std::byte* from, int64_t count, std::byte* to) {
  constexpr uint16_t exponent = 0x7F80;
  const auto* source = reinterpret_cast<const uint16_t*>(from);
  auto* target = reinterpret_cast<uint16_t*>(to);
  for (int64_t index = 0; index < count; ++index) {
    target[index] = (source[index] & exponent) == 0 ? 0 : source[index];
  }
}

/// The product that all cores together compute in one step. The walk has shown that the memory
/// tiles' reordering is the one that the cores undo, so the panels here stay row-major.
Problem step_problem(LaunchKind kind) {
  kind.size = {kind.step_rows(), kind.step_columns(), kind.size.k};
  return problem_of_launch(kind);
}

/// What one host thread needs to compute steps.
struct Cores {
  explicit Cores(const LaunchKind& kind)
      : gemm(step_problem(kind), 1),
        a(kind.step_rows() * kind.size.k * kind.element_bytes(Role::a)),
        b(kind.step_columns() * kind.size.k * kind.element_bytes(Role::b)),
        c(kind.step_rows() * kind.step_columns() * kind.element_bytes(Role::c)) {}

  HostGemm gemm;
  Buffer a;
  Buffer b;
  Buffer c;
};

class ArrayModel : public Executor {
 public:
  ArrayModel(Design design, int threads)
      : design_(std::move(design)),
        dram_{Buffer(kind().buffer_bytes(Role::a)), Buffer(kind().buffer_bytes(Role::b)),
              Buffer(kind().buffer_bytes(Role::c))} {
    for (const Wave& wave : design_.waves) {
      for (int64_t index = 0; index < steps_in(wave, kind()); ++index) {
        steps_.push_back({&wave, index});
      }
    }
    while (std::ssize(cores_) < std::clamp<int64_t>(threads, 1, std::ssize(steps_))) {
      cores_.emplace_back(kind());
    }
  }

  std::span<std::byte> buffer(Role role) override {
    const Buffer& memory = dram_[static_cast<size_t>(role)];
    return {memory.data.get(), static_cast<size_t>(memory.bytes)};
  }

  RunTimes run() override {
    std::exception_ptr failure;
#pragma omp parallel for num_threads(cores_.size()) schedule(dynamic)
    for (const Step& step : steps_) {
      try {
        compute(step, cores_[omp_get_thread_num()]);
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
    if (failure) {
      std::rethrow_exception(failure);
    }
    return {};
  }

 private:
  const LaunchKind& kind() const { return design_.kind; }

  Stream open(const Step& step, Role role, int64_t column) const {
    return {*step.wave, role, column, step.index * elements_per_step(kind(), role)};
  }

  void compute(const Step& step, Cores& cores) {
    const Tile& tile = kind().tile;
    const int64_t depth = kind().size.k;
    const int64_t feed_rows = kind().rows_per_feed() * tile.m;
    for (int64_t feed = 0; feed < kind().feeds(); ++feed) {
      receive(step, Role::a, feed_column(kind(), feed),
              tiles_along_k(feed * feed_rows * depth, feed_rows), cores.a);
    }
    for (int64_t column = 0; column < kind().columns; ++column) {
      receive(step, Role::b, column,
              kind().b_transposed ? tiles_along_k(column * tile.n * depth, tile.n)
                                  : column_strip(column, depth),
              cores.b);
    }

    Addresses panels;
    panels[Slot::a] = cores.a.data.get();
    panels[Slot::b] = cores.b.data.get();
    panels[Slot::c] = cores.c.data.get();
    cores.gemm.run(panels);

    for (int64_t column = 0; column < kind().columns; ++column) {
      send(step, column, cores.c);
    }
  }

  /// The order in which tiles of `lines` lines along K arrive in a panel.
  Pattern tiles_along_k(int64_t offset, int64_t lines) const {
    const int64_t k = kind().tile.k;
    return {offset, {{{}, {kind().depth_tiles(), k}, {lines, kind().size.k}, {k, 1}}}};
  }

  /// One column's share of a panel that is as wide as a step.
  Pattern column_strip(int64_t column, int64_t rows) const {
    const int64_t n = kind().tile.n;
    return {column * n, {{{}, {}, {rows, kind().step_columns()}, {n, 1}}}};
  }

  /// Calls `copy(in_dram, in_panel, count)` for each burst between a stream and its `place`.
  template <typename Copy>
  void pair_up(const Step& step, Role role, int64_t column, const Pattern& place,
               const Buffer& panel, const Copy& copy) {
    const int64_t bytes = kind().element_bytes(role);
    std::byte* dram = buffer(role).data();
    std::byte* local = panel.data.get();
    Stream stream = open(step, role, column);
    Cursor(place, 0).advance(place.elements(), [&](int64_t at, int64_t count, int64_t /*done*/) {
      stream.advance(count, [&](int64_t address, int64_t length, int64_t done) {
        copy(dram + address * bytes, local + (at + done) * bytes, length);
      });
    });
  }

  void receive(const Step& step, Role role, int64_t column, const Pattern& place, Buffer& panel) {
    if (kind().input == Format::bf16) {
      pair_up(step, role, column, place, panel, [](std::byte* from, std::byte* to, int64_t count) {
        copy_flushing_subnormals(from, count, to);
      });
      return;
    }
    const int64_t bytes = kind().element_bytes(role);
    pair_up(step, role, column, place, panel, [&](std::byte* from, std::byte* to, int64_t count) {
      std::memcpy(to, from, count * bytes);
    });
  }

  void send(const Step& step, int64_t column, const Buffer& panel) {
    const int64_t bytes = kind().element_bytes(Role::c);
    pair_up(step, Role::c, column, column_strip(column, kind().step_rows()), panel,
            [&](std::byte* to, std::byte* from, int64_t count) {
              std::memcpy(to, from, count * bytes);
            });
  }

  Design design_;
  std::array<Buffer, 3> dram_;
  std::vector<Step> steps_;
  std::vector<Cores> cores_;
};

}  // namespace

std::unique_ptr<Executor> make_array_model(const Array& array, Design design, int threads) {
  if (const Violation violation = walk(array, design)) {
    throw std::runtime_error("the array model refuses the plan: " + *violation);
  }
  return std::make_unique<ArrayModel>(std::move(design), threads);
}

}  // namespace gemmbench::aie
