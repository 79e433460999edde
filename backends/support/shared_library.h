#pragma once

#include <string>
#include <type_traits>
#include <vector>

/// Declares a member that holds the function `name` of an earlier member, `library`. The name is
/// expanded first, so that it is the version of the symbol that the vendor's header stands for.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is being declared
#define GEMMBENCH_SYMBOL(name)                \
  std::add_pointer_t<decltype(::name)> name = \
      library.require<decltype(::name)>(GEMMBENCH_QUOTED(name))
// NOLINTEND(bugprone-macro-parentheses)
#define GEMMBENCH_QUOTED(name) #name

namespace gemmbench {

/// A library opened at run time, so that its absence never stops the program from starting.
/// It stays open until the process ends: vendor runtimes leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Opens the first candidate that loads, skipping empty ones. If none does, throws a
  /// runtime_error that names each one tried, and why it failed.
  explicit SharedLibrary(const std::vector<std::string>& candidates);

  const std::string& name() const { return name_; }

  /// The function of that name, or null. `Function` is its type, such as decltype(hipMalloc).
  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol, false));
  }

  /// Like `find`, but throws a runtime_error if it is missing.
  template <class Function>
  Function* require(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol, true));
  }

 private:
  void* address_of(const char* symbol, bool required) const;

  void* handle_ = nullptr;
  std::string name_;
};

/// The value of an environment variable; empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace gemmbench
