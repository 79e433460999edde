#include "harness/kernels/binary_cache.h"

#include <fmt/format.h>

#include "backends/support/temporary_folder.h"
#include "harness/gemm/errors.h"
#include "harness/kernels/bundle.h"

namespace gemmbench {

std::optional<Artefact> BinaryCache::find(const std::string& key,
                                          const std::filesystem::path& folder) const {
  Bundle entry;
  try {
    read_bundle(root_ / key, entry);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (entry.binaries.size() != 1 || entry.binaries[0].key != key) {
    return std::nullopt;
  }
  return restore(entry.binaries[0], folder, "cache");
}

void BinaryCache::add(const std::string& key, const Artefact& artefact) const {
  try {
    std::filesystem::create_directories(root_);
    const TemporaryFolder staging(root_);
    write_file(staging / key, serialize({.binaries = {store(artefact, key)}}));
    std::filesystem::rename(staging / key, root_ / key);
  } catch (const std::system_error& error) {
    fmt::print(stderr, "gemmbench: the binary is not cached: {}\n", error.what());
  }
}

}  // namespace gemmbench
