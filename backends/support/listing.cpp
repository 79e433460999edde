#include "backends/support/listing.h"

#include <fmt/format.h>

#include <fstream>

#include "backends/support/binary_file.h"
#include "backends/support/child_process.h"
#include "backends/support/temporary_folder.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {

std::string listing_of(std::string_view binary, const std::string& file_name,
                       std::vector<std::string> command, double timeout_s) {
  const TemporaryFolder folder;
  std::ofstream(folder / file_name, std::ios::binary) << binary;
  const std::string program = command.at(0);
  // The listing goes to a file, since only the ends of a child's own output are kept.
  command.insert(command.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@" > listing)"});
  command.push_back(file_name);
  const auto [end, output] =
      run_process({.command = command, .directory = folder.path()}, {.seconds = timeout_s});
  if (!end.succeeded()) {
    throw Unsupported(fmt::format("{} {}: {}", program, to_string(end), trim(output)));
  }
  return read_whole_file(folder / "listing");
}

}  // namespace gemmbench
