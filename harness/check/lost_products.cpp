#include "harness/check/lost_products.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/check/output_rounding.h"

namespace gemmbench::check {
namespace {

/// Suspects take memory in proportion to K.
constexpr int64_t longest_k = int64_t{1} << 20;
constexpr size_t most_witnesses = 24;
/// Among thousands of suspects, some fit one or two small integers by chance.
constexpr size_t enough_witnesses = 4;

struct Suspect {
  enum class Kind { left_out, doubled, rescaled };

  Kind kind;
  int64_t first;
  int64_t end;
};

/// In the order of preference: the tails, then aligned tiles of every size.
std::vector<Suspect> all_suspects(const Problem& problem) {
  const int64_t k = problem.k;
  std::vector<Suspect> suspects;
  for (int64_t first = k - 1; first >= 0; --first) {
    suspects.push_back({Suspect::Kind::left_out, first, k});
  }
  const auto add_tiles = [&](Suspect::Kind kind, int64_t size) {
    for (int64_t first = 0; first < k; first += size) {
      suspects.push_back({kind, first, std::min(first + size, k)});
    }
  };
  for (int64_t size = 1; size < 2 * k; size *= 2) {
    add_tiles(Suspect::Kind::left_out, size);
    add_tiles(Suspect::Kind::doubled, size);
  }
  if (const int group = block_group(problem); group > 1) {
    add_tiles(Suspect::Kind::rescaled, group);
  }
  return suspects;
}

/// One wrong value, with the running sums of its products.
class Witness {
 public:
  Witness(const Operands& operands, const WrongElement& element)
      : rounding_(operands.c.type.element, operands.contract),
        integer_(operands.is_integer()),
        got_(element.got),
        want_(element.want.value_or(0)),
        sums_(operands.problem.k + 1) {
    for (int64_t k = 0; k < operands.problem.k; ++k) {
      const std::complex<double> product = operands.problem.alpha *
                                           operands.a.value(element.batch, element.row, k) *
                                           operands.b.value(element.batch, element.col, k);
      sums_[k + 1] = sums_[k] + (element.part == 0 ? product.real() : product.imag());
    }
  }

  bool is_explained_by(const Suspect& suspect) const {
    const double sum = sums_[suspect.end] - sums_[suspect.first];
    if (sum == 0) {
      return false;
    }
    if (suspect.kind != Suspect::Kind::rescaled) {
      return fits(suspect.kind == Suspect::Kind::left_out ? -sum : sum);
    }
    if (std::abs(sum - sums_.back()) <= slack * std::abs(sum)) {
      return false;  // All other blocks cancel, so every scale may be wrong.
    }
    // The scales of the exact fill are powers of two.
    const double factor = std::max((got_ - want_) / sum + 1, 0x1p-60);
    return fits(sum * (std::exp2(std::round(std::log2(factor))) - 1));
  }

 private:
  static constexpr double slack = 0x1p-18;  // for the rounding of alpha

  bool fits(double change) const {
    return integer_ ? std::fmod(want_ + change - got_, 0x1p32) == 0
                    : rounding_.excess(got_, want_ + change) <= slack * std::abs(change);
  }

  OutputRounding rounding_;
  bool integer_;
  double got_;
  double want_;
  std::vector<double> sums_;
};

Pattern pattern_of(const Suspect& suspect, const Problem& problem) {
  const std::string range =
      suspect.end - suspect.first == 1
          ? fmt::format("k = {} of {}", suspect.first, problem.k)
          : fmt::format("k = {} to {} of {}", suspect.first, suspect.end - 1, problem.k);
  if (suspect.kind == Suspect::Kind::rescaled) {
    return {"scale block", fmt::format("block {}, {}, has a wrong scale",
                                       suspect.first / block_group(problem), range)};
  }
  const char* name = suspect.end == problem.k ? "K tail" : "K range";
  return {suspect.end - suspect.first == problem.k ? "all of K" : name,
          range + (suspect.kind == Suspect::Kind::left_out ? " is left out" : " is added twice")};
}

}  // namespace

std::optional<Pattern> find_lost_products(const Operands& operands, const Findings& findings) {
  const Problem& problem = operands.problem;
  if (findings.fill != Fill::exact || !has_product(problem) || problem.k > longest_k) {
    return std::nullopt;
  }
  std::vector<WrongElement> usable = findings.elements;
  std::erase_if(usable, [&](const WrongElement& element) {
    return element.unwritten || !(std::abs(element.got) < info(problem.c.type.element).max);
  });
  const size_t count = std::min(usable.size(), most_witnesses);
  std::vector<Suspect> suspects = all_suspects(problem);
  if (count < enough_witnesses) {
    // Only a short tail is likely enough to be believed.
    suspects.resize(count == 0 ? 0 : std::min<int64_t>(problem.k, 8));
  }
  for (size_t i = 0; i < count && !suspects.empty(); ++i) {
    const Witness witness(operands, usable[i * usable.size() / count]);
    std::erase_if(suspects, [&](const Suspect& x) { return !witness.is_explained_by(x); });
  }
  return suspects.empty() ? std::nullopt : std::optional(pattern_of(suspects.front(), problem));
}

}  // namespace gemmbench::check
