#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "backends/cpu/onednn_kernel.h"
#include "backends/support/host_program.h"
#include "backends/support/tensor_axes.h"

namespace gemmbench::cpu {
namespace {

using Handle = OneDnn::Handle;
using Use = OneDnn::Use;

constexpr std::array roles = {Role::a, Role::b, Role::c};

/// What oneDNN calls A, B and C.
std::array<Use, 3> uses_of(Direction direction) {
  constexpr std::array<std::array<Use, 3>, 3> uses = {{
      {Use::source, Use::weights, Use::destination},
      {Use::destination_gradient, Use::weights, Use::source_gradient},
      {Use::destination_gradient, Use::source, Use::weights_gradient},
  }};
  return uses.at(static_cast<size_t>(direction));
}

bool is_filter(const Convolution& convolution, Role role) {
  return role == (convolution.direction == Direction::backward_weights ? Role::c : Role::b);
}

Handle describe_tensor(const OneDnn& dnn, const Convolution& convolution, Role role,
                       const Type& type, bool any_layout) {
  auto [sizes, strides] = axes_of(convolution, role);
  if (is_filter(convolution, role) && convolution.groups > 1) {
    sizes[0] /= convolution.groups;
    strides.insert(strides.begin(), sizes[0] * strides[0]);
    sizes.insert(sizes.begin(), convolution.groups);
  }
  return dnn.describe_layout(onednn_type(dnn, type), sizes,
                             std::span(strides).first(any_layout ? 0 : strides.size()));
}

/// A convolution as oneDNN computes it, and the tensors as they are given.
struct Description {
  Description(const OneDnn& dnn, const Problem& problem, bool reorders) {
    const Convolution& convolution = problem.convolution.value();
    const auto describe = [&](bool in_f32) {
      std::array<Handle, 3> layouts;
      for (size_t i = 0; i < roles.size(); ++i) {
        const Type& type = problem.operand(roles[i]).type;
        given[i] = describe_tensor(dnn, convolution, roles[i], type, false);
        layouts[i] = describe_tensor(dnn, convolution, roles[i], in_f32 ? Type{} : type,
                                     reorders || is_filter(convolution, roles[i]));
      }
      return dnn.describe_convolution(convolution, layouts);
    };
    // Where a processor lacks a narrow type, oneDNN has only its reference loops, or nothing.
    const FormatInfo& output = info(problem.c.type.element);
    const bool may_widen = reorders && !output.is_integer() && output.bits <= 32;
    try {
      descriptor = describe(false);
    } catch (const Unsupported&) {
      if (!may_widen) {
        throw;
      }
    }
    const bool is_slow =
        !descriptor || dnn.implementation(descriptor).find("ref") != std::string::npos;
    if (is_slow && !reorders) {
      throw Unsupported(
          fmt::format("{} has only reference loops for these tensors", dnn.version()));
    }
    widened = may_widen && is_slow;
    descriptor = widened ? describe(true) : descriptor;
    uses = uses_of(convolution.direction);
    for (size_t i = 0; i < roles.size(); ++i) {
      own[i] = dnn.layout_in(descriptor, uses[i]);
      own[i] = dnn.is_same_layout(own[i], given[i]) ? nullptr : own[i];
    }
  }

  Handle descriptor;
  bool widened;
  std::array<Use, 3> uses;
  std::array<Handle, 3> given;
  std::array<Handle, 3> own;  ///< null where it is the given one
};

/// A tensor that oneDNN wants in its own layout passes through the workspace with its role's index.
class OneDnnConvolution : public HostProgram {
 public:
  OneDnnConvolution(const OneDnn& dnn, const Description& description, bool prepacked)
      : dnn_(dnn),
        prepacked_(prepacked),
        uses_(description.uses),
        convolution_(dnn.make_primitive(description.descriptor)) {
    for (size_t i = 0; i < roles.size(); ++i) {
      const Handle& given = description.given[i];
      const Handle& own = description.own[i];
      given_[i] = dnn.make_memory(given);
      own_[i] = own ? dnn.make_memory(own) : given_[i];
      if (own) {
        reorders_[i] = dnn.make_primitive(roles[i] == Role::c ? dnn.describe_reorder(own, given)
                                                              : dnn.describe_reorder(given, own));
      }
    }
  }

  void prepare(const Addresses& addresses) override { reorder(1, addresses); }

  void run(const Addresses& addresses) override {
    reorder(0, addresses);
    if (!prepacked_) {
      reorder(1, addresses);
    }
    const auto bound = [&](size_t i) {
      return dnn_.bind(uses_[i], own_[i], own_address(i, addresses));
    };
    dnn_.execute(convolution_, std::array{bound(0), bound(1), bound(2)});
    reorder(2, addresses);
  }

 private:
  void* own_address(size_t i, const Addresses& addresses) const {
    if (!reorders_[i]) {
      return addresses.slots[i];
    }
    return prepacked_ && roles[i] == Role::b ? addresses[Slot::prepacked] : addresses.workspace(i);
  }

  void reorder(size_t i, const Addresses& addresses) const {
    if (!reorders_[i]) {
      return;
    }
    const bool is_result = roles[i] == Role::c;
    dnn_.execute(reorders_[i], std::array{dnn_.bind(is_result ? Use::destination : Use::source,
                                                    given_[i], addresses.slots[i]),
                                          dnn_.bind(is_result ? Use::source : Use::destination,
                                                    own_[i], own_address(i, addresses))});
  }

  const OneDnn& dnn_;
  bool prepacked_;
  std::array<Use, 3> uses_;
  Handle convolution_;
  std::array<Handle, 3> given_;
  std::array<Handle, 3> own_;
  std::array<Handle, 3> reorders_;
};

}  // namespace

void plan_onednn_convolution(const OneDnn& dnn, const Problem& problem, bool reorders, bool prepack,
                             Plan& plan, Facts& facts) {
  const Description description(dnn, problem, reorders);
  std::string text = dnn.implementation(description.descriptor);
  text += description.widened ? "; in f32" : "";
  for (size_t i = 0; i < roles.size(); ++i) {
    if (description.own[i]) {
      const bool prepacked = roles[i] == Role::b && prepack && problem.b.constant;
      (prepacked ? plan.prepacked_bytes : plan.workspaces[i].bytes) = dnn.bytes(description.own[i]);
      text += fmt::format("; {} {}", prepacked ? "prepacks" : "reorders", "ABC"[i]);
    }
  }
  facts.text("plan", text);
}

std::unique_ptr<Program> load_onednn_convolution(const OneDnn& dnn, const Problem& problem,
                                                 bool reorders, const Plan& plan) {
  return std::make_unique<OneDnnConvolution>(dnn, Description(dnn, problem, reorders),
                                             plan.prepacked_bytes > 0);
}

}  // namespace gemmbench::cpu
