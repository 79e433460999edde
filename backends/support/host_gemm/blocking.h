#pragma once

// The one blocking scheme. One operand is packed, a block at a time, into panels that stay in L2.
// The other streams past them in strips of a few lines, from where it lies if it can. Each thread
// packs its own blocks, so threads wait for each other only to add up slices of K.

#include <cstdint>

#include "backends/support/host_gemm/engine.h"
#include "harness/gemm/multiples.h"
#include "harness/gemm/problem.h"

namespace gemmbench::host_gemm {

/// Streamed lines go to C at most this many at a time: whole strips, and whole vectors once
/// transposed.
constexpr int band_lines = 48;

/// A task is one block of the packed operand times one range of the streamed one, over one slice of
/// K. Most problems have a single slice.
struct Blocking {
  int64_t packed_lines;
  int64_t streamed_lines;
  int64_t chunks;

  int64_t block_lines;
  int64_t block_chunks;
  int64_t range_lines;
  int64_t slice_chunks;
  /// There are so few streamed lines that blocks are swept where they lie, and not packed.
  bool sweeps;
  /// A strip takes its lines from places far apart in the range, and the next strip those that
  /// follow them. Memory is then read in a few long runs, which hardware prefetches best.
  bool spreads;

  int64_t slices;
  int64_t blocks;
  int64_t ranges;
  int64_t tasks;
  int threads;

  bool has_whole_k() const { return block_chunks == chunks; }
  bool has_whole_slice() const { return block_chunks == slice_chunks; }
};

/// The operand to pack.
Role choose_packed(const Problem& problem, int threads);

/// The problem must have at least one element of output.
Blocking plan_blocking(const Problem& problem, Role packed, const Engine& engine, int threads);

}  // namespace gemmbench::host_gemm
