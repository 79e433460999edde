#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "harness/gemm/workload.h"
#include "shapes/importers/quantisation.h"

namespace gemmbench {

/// The dimensions of a decoder, layer by layer.
struct Transformer {
  struct Layer {
    int64_t heads = 0;
    int64_t kv_heads = 0;
    int64_t head_dim = 0;
    int64_t window = 0;  ///< 0 if it attends to the whole context
    bool has_k = true;
    bool has_v = true;
    int64_t mlp = 0;  ///< the intermediate size of the dense MLP, if it has one
    int64_t shared_expert = 0;
    int64_t expert = 0;
    int64_t experts_per_token = 0;
  };

  int64_t hidden = 0;
  int64_t vocabulary = 0;
  std::vector<Layer> layers;
  std::string type;                 ///< of activations, and of weights that are not quantised
  std::string mlp_module = "mlp.";  ///< as a quantization_config names it
  bool is_fused = false;            ///< q, k and v are one projection, and so are gate and up
  Quantisation quantisation;
  std::set<std::string> left_out;
};

/// The GEMMs of one step over D tokens that attend to `context`: each projection with its count,
/// the two products of attention, and lm_head.
std::vector<Fields> transformer_rows(const Transformer& model, int64_t context);

}  // namespace gemmbench
