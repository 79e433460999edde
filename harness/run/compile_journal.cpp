#include "harness/run/compile_journal.h"

#include "harness/kernels/binary_cache.h"
#include "harness/kernels/job_identity.h"

namespace gemmbench {
namespace {

/// Calls `copy` on each pair of members that say the same. A Result is the journal's one record.
template <class Built, class Record, class Copy>
void pair_members(Built& artefact, Record& record, Copy copy) {
  copy(artefact.status, record.status);
  copy(artefact.message, record.message);
  copy(artefact.source, record.binary_source);
  copy(artefact.compiler_version, record.compiler_version);
  copy(artefact.wall_s, record.compile_s);
  copy(artefact.cpu_s, record.compile_cpu_s);
  copy(artefact.peak_bytes, record.compile_peak_bytes);
  copy(artefact.ir_lines, record.ir_lines);
  copy(artefact.ir_bytes, record.ir_bytes);
}

}  // namespace

std::string CompileJournal::key_of(const CompileJob& job) {
  const std::scoped_lock lock(mutex_);
  CompileJob work = job;
  work.probe = false;
  const auto [entry, is_new] = keys_.try_emplace(job_hash(work));
  if (is_new) {
    entry->second = work.command.empty() ? entry->first : cache_key(work, "");
  }
  return entry->second;
}

std::optional<Artefact> CompileJournal::find(const CompileJob& job,
                                             const std::filesystem::path& folder) {
  const std::scoped_lock lock(mutex_);
  const std::string key = key_of(job);
  const Result* record = journal_.find(key);
  if (record == nullptr) {
    return std::nullopt;
  }
  std::optional<Artefact> artefact = Artefact();
  if (record->status == Status::compiled) {
    const auto binaries = journal_.side_folder();
    artefact = binaries ? BinaryCache(*binaries).find(key, folder) : std::nullopt;
  }
  if (artefact) {
    pair_members(*artefact, *record, [](auto& to, const auto& from) { to = from; });
  }
  return artefact;
}

void CompileJournal::add(const CompileJob& job, const Artefact& artefact) {
  const std::scoped_lock lock(mutex_);
  Result record{.workload = parse_workload({{"shape", "0x0x0"}}), .stage = Stage::compile};
  pair_members(artefact, record, [](const auto& from, auto& to) { to = from; });
  journal_.record(key_of(job), record);
  if (const auto binaries = journal_.side_folder();
      binaries && artefact.status == Status::compiled) {
    BinaryCache(*binaries).add(key_of(job), artefact);
  }
}

}  // namespace gemmbench
