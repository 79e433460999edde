#include "harness/check/exact_plan.h"

#include <algorithm>
#include <cmath>

#include "harness/check/exact_sizes.h"
#include "harness/check/random.h"

namespace gemmbench::check {
namespace {

/// Deals the k of one stretch into triples and residue.
class StretchBuilder {
 public:
  StretchBuilder(const Operands& operands, const ExactPlan& plan, Window shifts, Random& random)
      : operands_(operands), plan_(plan), shifts_(shifts), random_(random) {}

  /// The keys of the residue, at most `residue_limit`, go to `residue`. Without
  /// `residue`, the length is a whole number of triples of groups.
  Stretch build(int64_t length, std::vector<uint32_t>* residue, int residue_limit) {
    const int group = plan_.group;
    const int64_t groups = (length + group - 1) / group;
    stretch_ = {.keys = std::vector<uint32_t>(length),
                .x_factor = {std::vector<float>(length), std::vector<float>(length)},
                .y_factor = {std::vector<float>(length), std::vector<float>(length)},
                .group_keys = std::vector<uint32_t>(groups),
                .group_shifts = std::vector<int>(groups)};
    for (int& shift : stretch_.group_shifts) {
      shift = random_.between(shifts_.low, shifts_.high);
    }
    residue_ = residue;
    residue_limit_ = residue_limit;
    if (group == 1) {
      deal_within(0, length, residue != nullptr);
      return std::move(stretch_);
    }
    std::vector<int64_t> order = random_.permutation(length / group);
    const bool has_tail = length % group != 0;
    const size_t spared = residue == nullptr || has_tail ? 0 : 1;
    for (; order.size() >= 3 + spared; order.resize(order.size() - 3)) {
      deal_across(&order[order.size() - 3]);
    }
    if (has_tail) {
      // First, because a tail of one k can only be residue.
      order.insert(order.begin(), groups - 1);
    }
    for (const int64_t left : order) {
      deal_within(left * group, std::min<int64_t>(group, length - left * group), left == order[0]);
    }
    return std::move(stretch_);
  }

 private:
  /// Triples with a k in each of three groups: a wrong scale breaks them all.
  void deal_across(const int64_t* groups) {
    const auto key = static_cast<uint32_t>(random_.bits()) | in_triple;
    std::array<std::vector<int64_t>, 3> orders;
    for (int i = 0; i < 3; ++i) {
      stretch_.group_keys[groups[i]] = key;
      orders[i] = random_.permutation(plan_.group);
    }
    for (int j = 0; j < plan_.group; ++j) {
      const auto k = [&](int i) { return groups[i] * plan_.group + orders[i][j]; };
      add_triple({k(0), k(1), k(2)});
    }
  }

  /// Residue as far as the output has room for it, then triples, and pairs to make up the count.
  void deal_within(int64_t first, int64_t count, bool long_residue) {
    const std::vector<int64_t> order = random_.permutation(count);
    const int64_t room = residue_ == nullptr ? 0 : residue_limit_ - std::ssize(*residue_);
    int64_t residue = std::min({count, count % 3 + (long_residue ? 3 : 0), room});
    residue -= count - residue == 1 ? 1 : 0;
    int64_t i = 0;
    for (; i < residue; ++i) {
      residue_->push_back(static_cast<uint32_t>(random_.bits()) & ~in_triple);
      set_role(first + order[i], residue_->back(), {1, 1}, {0, 0});
    }
    for (; (count - i) % 3 != 0; i += 2) {
      const uint32_t key = static_cast<uint32_t>(random_.bits()) | in_triple;
      set_role(first + order[i], key, {1, 1}, {0, 0});
      set_role(first + order[i + 1], key, {-1, 1}, {0, 0});
    }
    for (; i < count; i += 3) {
      add_triple({first + order[i], first + order[i + 1], first + order[i + 2]});
    }
  }

  void add_triple(std::array<int64_t, 3> ks) {
    constexpr std::array zero_sum_x{1, 0, -1};
    constexpr std::array zero_sum_y{0, 1, -1};
    const uint64_t bits = random_.bits();
    const auto side = static_cast<size_t>(bits >> 63);
    std::rotate(ks.begin(), ks.begin() + random_.below(3), ks.end());
    for (int i = 0; i < 3; ++i) {
      std::array x{1, 1};
      std::array y{0, 0};
      x[side] = zero_sum_x[i];
      y[side] = zero_sum_y[i];
      set_role(ks[i], static_cast<uint32_t>(bits) | in_triple, x, y);
    }
  }

  /// The sign and the shift cancel in the product, but not if A's k meets another k of B.
  void set_role(int64_t k, uint32_t key, std::array<int, 2> x, std::array<int, 2> y) {
    stretch_.keys[k] = key;
    const int sign = random_.sign();
    const int shift = stretch_.group_shifts[k / plan_.group];
    for (int side = 0; side < 2; ++side) {
      const bool shifts_scales = operands_.input(side).type.scaling == Scaling::block;
      const int exponent =
          plan_.sides[side].element_exponent + (shifts_scales ? 0 : (side == 0 ? shift : -shift));
      const float factor = static_cast<float>(sign) * power_of_two(exponent);
      stretch_.x_factor[side][k] = factor * static_cast<float>(x[side]);
      stretch_.y_factor[side][k] = factor * static_cast<float>(y[side]);
    }
  }

  const Operands& operands_;
  const ExactPlan& plan_;
  Window shifts_;
  Random& random_;
  Stretch stretch_;
  std::vector<uint32_t>* residue_ = nullptr;
  int residue_limit_ = 0;
};

}  // namespace

ExactPlan plan_exact(const Operands& operands, uint64_t seed) {
  Random random(seed);
  ExactPlan plan;
  plan.group = block_group(operands.problem);
  plan.sides[0].seed = random.bits();
  plan.sides[1].seed = random.bits();
  plan.c_seed = random.bits();
  const ExactSizes sizes = choose_exact_sizes(operands, plan);

  const int64_t k = operands.problem.k;
  plan.last_start = std::max<int64_t>(k - 1, 0) / ExactPlan::period * ExactPlan::period;
  StretchBuilder builder(operands, plan, sizes.shifts, random);
  if (plan.last_start > 0) {
    plan.repeated = builder.build(ExactPlan::period, nullptr, 0);
  }
  plan.last = builder.build(k - plan.last_start, &plan.residue, sizes.residue_limit);
  return plan;
}

}  // namespace gemmbench::check
