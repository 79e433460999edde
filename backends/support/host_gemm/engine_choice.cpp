#include "backends/support/host_gemm/engine_choice.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "backends/support/host_gemm/loader.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::host_gemm {
namespace {

/// Each level needs all those before it.
const std::vector<std::string>& level_names() {
  static const std::vector<std::string> names = {"portable",    "avx2",        "avx512",
                                                 "avx512_vnni", "avx512_bf16", "amx"};
  return names;
}

#ifdef __x86_64__
/// Linux gives the tile registers only to a process that asks for them.
bool obtain_amx() {
  constexpr unsigned bf16_tile_int8 = 1U << 22 | 1U << 24 | 1U << 25;
  constexpr int request_permission = 0x1023;
  constexpr int tile_data = 18;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) != 0 &&
         (features & bf16_tile_int8) == bf16_tile_int8 &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}
#endif

const InstructionSet* amx_stand_in = nullptr;

std::vector<const InstructionSet*> supported_sets() {
  std::vector<const InstructionSet*> sets = {&portable_set};
#ifdef __x86_64__
  const std::pair<const InstructionSet*, bool> levels[] = {
      {&avx2_set, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("f16c")},
      {&avx512_set, __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")},
      {&avx512_vnni_set, __builtin_cpu_supports("avx512vnni")},
      {&avx512_bf16_set,
       __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vbmi")},
      {&amx_set, obtain_amx()}};
  for (const auto& [set, present] : levels) {
    if (!present) {
      break;
    }
    sets.push_back(set);
  }
#endif
  return sets;
}

size_t allowed_levels() {
  const char* value = std::getenv("GEMMBENCH_CPU_ISA");
  const std::string cap = to_lower(trim(value == nullptr ? "" : value));
  const auto& names = level_names();
  if (cap.empty()) {
    return names.size();
  }
  const auto found = std::ranges::find(names, cap);
  if (found == names.end()) {
    throw InputError("GEMMBENCH_CPU_ISA: " + unknown_name("instruction set", cap, names));
  }
  return found - names.begin() + 1;
}

/// The best of each part among the sets that may be used.
InstructionSet usable_parts(bool with_amx) {
  static const std::vector<const InstructionSet*> supported = supported_sets();
  std::vector sets(supported.begin(),
                   supported.begin() + std::min(supported.size(), allowed_levels()));
  if (amx_stand_in != nullptr) {
    sets.push_back(amx_stand_in);
  }
  InstructionSet best{};
  const auto take = [](auto*& part, auto* better) { part = better == nullptr ? part : better; };
  for (const InstructionSet* set : sets) {
    if (set->bf16 != nullptr && uses_amx(*set->bf16)) {
      if (!with_amx) {
        continue;
      }
      // Decoded to bf16 for AMX, mxfp4 is faster than on the vector units as integers.
      best.scaled_e2m1 = nullptr;
    }
    take(best.movers, set->movers);
    take(best.f64, set->f64);
    take(best.f32, set->f32);
    take(best.bf16, set->bf16);
    take(best.i32, set->i32);
    take(best.i16, set->i16);
    take(best.scaled_e2m1, set->scaled_e2m1);
    for (int signs = 0; signs < 4; ++signs) {
      take(best.i8[signs / 2][signs % 2], set->i8[signs / 2][signs % 2]);
    }
  }
  return best;
}

/// Whether every element, times its block's scale, has at most the 8 significant bits of bf16.
bool fits_bf16(const Type& type) {
  const int scale_bits = type.scaling == Scaling::block ? info(type.scale).mantissa_bits : 0;
  return info(type.element).precision() + (scale_bits > 0 ? scale_bits + 1 : 0) <= 8;
}

bool is_mxfp4(const Type& type) {
  return type.element == Format::e2m1 && type.block == 32 && type.scale == Format::e8m0;
}

const Engine* engine_for_types(const InstructionSet& parts, const Type& strip, const Type& panel) {
  const FormatInfo& s = info(strip.element);
  const FormatInfo& p = info(panel.element);
  if (s.bits > 32) {
    return part_format(s.format) == Format::f64 ? parts.f64 : parts.f32;
  }
  if (!s.is_integer()) {
    return parts.bf16 != nullptr && fits_bf16(strip) && fits_bf16(panel) ? parts.bf16 : parts.f32;
  }
  const int bits = std::max(s.bits, p.bits);
  const Engine* i8 = parts.i8[s.kind == Kind::signed_integer][p.kind == Kind::signed_integer];
  if (bits == 8 && i8 != nullptr) {
    return i8;
  }
  return bits <= 16 && parts.i16 != nullptr ? parts.i16 : parts.i32;
}

}  // namespace

EngineChoice choose_engine(const Problem& problem, Role packed) {
  // AMX multiplies 16 lines however few there are. Vector sweeps keep up with memory for longer.
  const int few_to_sweep = info(problem.a.type.element).is_integer() ? 12 : 4;
  const int few = runs_across_lines(problem, packed) ? few_to_sweep : 2;
  const InstructionSet parts = usable_parts(std::min(problem.m, problem.n) > few);
  const Engine* blocks = parts.scaled_e2m1;
  // That engine has no loader but its own, and no panel of under 16 lines.
  if (blocks != nullptr && is_mxfp4(problem.a.type) && is_mxfp4(problem.b.type) &&
      is_contiguous_along_k(problem, Role::a) && is_contiguous_along_k(problem, Role::b) &&
      problem.k > 0 && problem.k % blocks->chunk_length == 0 &&
      std::min(problem.m, problem.n) > 8) {
    return {blocks, parts.movers};
  }
  const Role streamed = packed == Role::a ? Role::b : Role::a;
  return {engine_for_types(parts, problem.operand(streamed).type, problem.operand(packed).type),
          parts.movers};
}

void stand_in_for_amx(const InstructionSet* model) {
  amx_stand_in = model;
}

const Engine& strongest_engine(const Problem& problem) {
  const InstructionSet parts = usable_parts(true);
  if (parts.scaled_e2m1 != nullptr && is_mxfp4(problem.a.type) && is_mxfp4(problem.b.type)) {
    return *parts.scaled_e2m1;
  }
  const Engine* engine = engine_for_types(parts, problem.a.type, problem.b.type);
  return engine->offsets_strip ? *parts.i8[0][1] : *engine;
}

}  // namespace gemmbench::host_gemm
