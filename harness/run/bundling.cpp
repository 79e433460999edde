#include "harness/run/bundling.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/errors.h"
#include "harness/kernels/job_identity.h"
#include "harness/kernels/kernel_name.h"
#include "harness/run/installation.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

fs::path recipe_folder(const Case& planned) {
  return fs::weakly_canonical(planned.recipe.empty() ? data_dir() / planned.result.backend
                                                     : fs::absolute(planned.recipe).parent_path());
}

bool is_within(const fs::path& file, const fs::path& folder) {
  return *file.lexically_relative(folder).begin() != "..";
}

std::optional<fs::path> find_changed_source(const StoredBinary& stored, const fs::path& folder) {
  for (const auto& [name, hash] : stored.sources) {
    if (fs::path file = folder / name; fs::is_regular_file(file) && hash_file(file) != hash) {
      return file;
    }
  }
  return std::nullopt;
}

bool is_for(const StoredBinary& stored, const Case& planned, size_t job) {
  const Result& result = planned.result;
  return stored.key == planned.portable_keys.at(job) && stored.backend == result.backend &&
         stored.target == result.target && stored.kernel == KernelName(result.kernel).base;
}

}  // namespace

std::vector<fs::path> own_sources(const Case& planned, size_t job) {
  const fs::path folder = recipe_folder(planned);
  std::vector<fs::path> sources;
  for (const fs::path& source : find_sources(planned.jobs[job])) {
    if (is_within(source, folder) || is_within(source, fs::weakly_canonical(data_dir()))) {
      sources.push_back(source);
    }
  }
  return sources;
}

void add_to_bundle(const Case& planned, size_t job, const Artefact& artefact, Bundle& bundle) {
  if (std::ranges::any_of(bundle.binaries, [&](const StoredBinary& stored) {
        return is_for(stored, planned, job) && stored.recorded.hash == artefact.hash;
      })) {
    return;
  }
  StoredBinary& stored =
      bundle.binaries.emplace_back(store(artefact, planned.portable_keys.at(job)));
  stored.backend = planned.result.backend;
  stored.target = planned.result.target;
  stored.kernel = KernelName(planned.result.kernel).base;
  for (const fs::path& source : own_sources(planned, job)) {
    stored.sources[source.lexically_relative(recipe_folder(planned))] = hash_file(source);
  }
}

bool serves_backend(const Bundle& bundle, const std::string& backend) {
  return std::ranges::find(bundle.binaries, backend, &StoredBinary::backend) !=
         bundle.binaries.end();
}

void require_target(const Bundle& bundle, std::span<const Case> cases) {
  std::set<std::string> offered;
  for (const StoredBinary& stored : bundle.binaries) {
    offered.insert(stored.backend + " " + stored.target);
  }
  std::set<std::string> all;
  std::set<std::string> served;
  for (const Case& planned : cases) {
    const std::string target = planned.result.backend + " " + planned.result.target;
    if (all.insert(target).second && serves_backend(bundle, planned.result.backend)) {
      served.insert(target);
    }
  }
  if (served.empty() || !std::ranges::includes(offered, served)) {
    throw InputError(fmt::format("the bundle is for {}, not {}", fmt::join(offered, ", "),
                                 fmt::join(served.empty() ? all : served, ", ")));
  }
}

Artefact take_from_bundle(const Bundle& bundle, const Case& planned, size_t job,
                          const fs::path& folder) {
  std::string reason = "the bundle has no binary of this kernel for this problem";
  for (const StoredBinary& stored : bundle.binaries) {
    if (!is_for(stored, planned, job)) {
      continue;
    }
    const std::optional<fs::path> changed = find_changed_source(stored, recipe_folder(planned));
    if (!changed) {
      return restore(stored, folder, "bundle");
    }
    reason = fmt::format("{} has changed since the bundle was made", changed->string());
  }
  return {.status = Status::compile_error,
          .message = fmt::format("{}; bundle it again, or give --binaries {}=compile", reason,
                                 KernelName(planned.result.kernel).base),
          .source = "bundle"};
}

}  // namespace gemmbench
