#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "harness/gemm/workload.h"

namespace gemmbench {

/// The values of D when no others are given.
constexpr std::array<int64_t, 3> default_tokens = {1, 16, 128};

/// The most rows that a catalogue, or a selection with D bound, may have.
constexpr size_t max_rows = 200'000;

/// `fields` without empty values, and with `shape` and `types` as the columns they stand for.
/// Throws an InputError if one of those columns says otherwise.
Fields spelt_out(Fields fields);

/// Whether a size of a spelt-out row is D.
bool is_dynamic(const Fields& row);

/// The one spelling of a valid row: that of `to_fields`, except that D stays D. Throws an
/// InputError that names the cause.
Fields canonical_row(const Fields& fields);

/// The workload of a canonical row at this D. A row without D is the same at every value.
Workload bind_row(Fields row, int64_t tokens);

/// Equal for canonical rows that differ in nothing but their count.
std::string row_identity(const Fields& row);

/// Throws an InputError if it overflows.
int64_t sum_of_counts(int64_t left, int64_t right);

/// Adds the count of `repeat` to that of `row`.
void add_count(Fields& row, const Fields& repeat);

}  // namespace gemmbench
