#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/gemm/contract.h"
#include "harness/gemm/matrix_view.h"
#include "harness/gemm/problem.h"

// The C++ form of a plan. gemmbench_backend.h says what each member means.
namespace gemmbench {

struct CompileJob {
  std::vector<std::string> command;
  std::map<std::string, std::string> files;
  std::string ir_pattern;
  std::string binary;
  std::vector<std::string> ir_command;
  std::vector<std::string> version_command;
  std::vector<std::string> outputs;
  bool probe = false;

  auto operator<=>(const CompileJob&) const = default;
};

struct Argument {
  enum class Kind : uint32_t { buffer, scalar, tensor_map };

  Kind kind = Kind::scalar;
  Slot slot = Slot::a;
  uint32_t bytes = 8;
  std::vector<int64_t> values;

  bool operator==(const Argument&) const = default;
};

struct Launch {
  uint32_t job = 0;
  std::string entry;
  std::array<int64_t, 3> grid{1, 1, 1};
  std::array<int64_t, 3> block{1, 1, 1};
  std::array<int64_t, 3> cluster{1, 1, 1};
  int64_t shared_bytes = 0;
  std::vector<Argument> arguments;
  bool prepares = false;

  bool operator==(const Launch&) const = default;
};

struct Workspace {
  int64_t bytes = 0;
  bool zeroed = false;

  bool operator==(const Workspace&) const = default;
};

struct Plan {
  std::string kernel;
  Contract contract;
  std::array<int64_t, 3> tile{1, 1, 1};
  std::optional<Shape> check_shape;
  int64_t prepacked_bytes = 0;
  std::array<Workspace, max_workspaces> workspaces{};
  std::vector<CompileJob> jobs;
  std::vector<Launch> launches;
  std::map<std::string, std::string> settings;

  bool operator==(const Plan&) const = default;
};

}  // namespace gemmbench
