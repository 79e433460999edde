// From a convolution's sums to codes of C_FORMAT.
#pragma once

#include "elements.h"
#include "hopper.cuh"

FUNCTION u32 bits_of(float sum) {
  return FLOAT_BITS(sum);
}
FUNCTION u32 bits_of(int sum) {
  return sum;
}

FUNCTION u32 code_pair(float low, float high) {
  return C_FORMAT == F16 ? to_f16_pair(low, high) : to_bf16_pair(low, high);
}

template <class Number>
FUNCTION void store_sum(void* c, i64 cell, Number sum) {
  store_code(C_FORMAT, c, cell, format_bits(C_FORMAT) == 32 ? bits_of(sum) : code_pair(sum, 0));
}
