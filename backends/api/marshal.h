#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "backends/api/backend.h"

// Between the C++ types and the C structs, for both sides of the plug-in boundary.
namespace gemmbench {

/// Makes C structs, and owns what they point to. Their strings point into the C++ object, which
/// must outlive them.
class Marshal {
 public:
  const gb_problem* to_c(const Problem& problem);
  const gb_plan* to_c(const Plan& plan);
  const gb_device_info* to_c(const DeviceInfo& device);
  const gb_options* to_c(const BackendOptions& options);

 private:
  const gb_operand* to_c(const Operand& operand);
  const gb_convolution* to_c(const Convolution& convolution);
  const gb_compile_job* to_c(const CompileJob& job);
  const gb_argument* to_c(const Argument& argument);
  const gb_launch* to_c(const Launch& launch);
  gb_strings to_c(const std::vector<std::string>& list);
  gb_strings to_c(const std::map<std::string, std::string>& pairs);

  template <class T>
  T& make();
  template <class C, class T>
  const C* const* list(const std::vector<T>& items);

  std::vector<std::shared_ptr<void>> owned_;
};

Problem from_c(const gb_problem* sent);
Plan from_c(const gb_plan* sent);
DeviceInfo from_c(const gb_device_info* sent);
BackendOptions from_c(const gb_options* sent);

/// A copy of a struct that may be older or newer than ours: what the sender lacks is zero.
template <class T>
T sized_copy(const T* sent) {
  T copy{};
  std::memcpy(&copy, sent, std::min<size_t>(sent->size, sizeof(T)));
  return copy;
}

}  // namespace gemmbench
