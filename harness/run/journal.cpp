#include "harness/run/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/gemm/result_json.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int journal_version = 1;
constexpr std::string_view name_start = "gemmbench-";
constexpr std::string_view extension = ".journal";
constexpr auto kept_for = std::chrono::days(30);
/// A write outlasts the process at once. Only a machine that goes down needs the sync.
constexpr double sync_interval_s = 1;

std::string line_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// Throws a system_error unless the file is this user's and no live run holds it.
FileDescriptor claim(const fs::path& path, int more_flags = 0) {
  constexpr int flags = O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW;
  FileDescriptor file(checked(open(path.c_str(), flags | more_flags, 0600), path));
  struct stat status{};
  checked(fstat(file.get(), &status), path);
  if (status.st_uid != geteuid() && status.st_size > 0) {
    throw std::system_error(EACCES, std::generic_category(), path);
  }
  // Some file systems have no locks.
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    checked(-1, path);
  }
  return file;
}

void append(const FileDescriptor& file, std::string_view text, const fs::path& path) {
  while (!text.empty()) {
    text.remove_prefix(checked(write(file.get(), text.data(), text.size()), path));
  }
}

std::string content_of(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

/// The journals whose names start with `prefix`, the largest first.
std::vector<fs::path> journals_in(const std::vector<fs::path>& folders, std::string_view prefix) {
  std::multimap<uintmax_t, fs::path, std::greater<>> by_size;
  for (const fs::path& folder : folders) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (name.starts_with(prefix) && name.ends_with(extension) && entry->is_regular_file(error)) {
        by_size.emplace(entry->file_size(error), entry->path());
      }
    }
  }
  std::vector<fs::path> paths;
  for (const auto& entry : by_size) {
    paths.push_back(entry.second);
  }
  return paths;
}

fs::path side_folder_of(fs::path journal) {
  return journal.replace_extension(".binaries");
}

void remove_journal(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(side_folder_of(path), ignored);
  fs::remove(path, ignored);
}

void remove_if_abandoned(const fs::path& path) {
  try {
    const FileDescriptor held = claim(path);
    // An empty one may have been made an instant ago, and be about to be locked.
    if (!fs::is_empty(path) ||
        fs::last_write_time(path) + kept_for < std::chrono::file_clock::now()) {
      remove_journal(path);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): in use, or not ours
  }
}

}  // namespace

Journal::Journal(std::vector<fs::path> folders, std::string job, RunInfo info)
    : folders_(std::move(folders)),
      prefix_(fmt::format("{}{}-", name_start, std::move(job))),
      info_(std::move(info)) {}

fs::path Journal::path_in(const fs::path& folder) const {
  return folder / fmt::format("{}{}{}", prefix_, info_.id, extension);
}

bool Journal::resume() {
  return std::ranges::any_of(journals_in(folders_, prefix_),
                             [&](const fs::path& path) { return load(path); });
}

bool Journal::load(const fs::path& path) {
  std::string text;
  RunInfo earlier = info_;
  Copy held{.path = path};
  try {
    held.file = claim(path);
    text = content_of(path);
    text.resize(text.rfind('\n') + 1);  // A kill can tear the last line.
    const Json header = Json::parse(text.substr(0, text.find('\n')));
    earlier.id = header.at("run_id");
    earlier.date = header.at("date");
    earlier.seed = header.at("seed");
    if (header.at("journal_version") != journal_version ||
        path.filename() != fmt::format("{}{}{}", prefix_, earlier.id, extension)) {
      return false;
    }
  } catch (const std::exception&) {
    return false;
  }
  info_ = earlier;
  for (size_t at = text.find('\n') + 1; at < text.size(); at = text.find('\n', at) + 1) {
    try {
      const Json entry = Json::parse(std::string_view(text).substr(at, text.find('\n', at) - at));
      resumed_.insert_or_assign(entry.at("case"), result_from_json(entry.at("result")));
      info_.wall_s = entry.at("wall_s");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): that case runs again
    }
  }
  copies_.push_back(std::move(held));
  open_copies(text);
  return true;
}

/// Makes each folder's copy hold exactly `text`, rewriting no more of it than it must.
void Journal::open_copies(std::string_view text) {
  for (const fs::path& folder : folders_) {
    const fs::path path = path_in(folder);
    const auto held = std::ranges::find(copies_, path, &Copy::path);
    Copy& copy = held != copies_.end() ? *held : copies_.emplace_back(Copy{.path = path});
    try {
      if (copy.file.get() < 0) {
        fs::create_directories(folder);
        copy.file = claim(path, O_CREAT);
      }
      const std::string old = content_of(path);
      const auto same = std::ranges::mismatch(text, old).in1 - text.begin();
      checked(ftruncate(copy.file.get(), same), path);
      append(copy.file, text.substr(same), path);
    } catch (const std::system_error& error) {
      copy.failure = fmt::format("{}: {}", folder.string(), error.code().message());
    }
  }
}

const Result* Journal::find(const std::string& key) const {
  const auto found = resumed_.find(key);
  return found == resumed_.end() ? nullptr : &found->second;
}

void Journal::record(const std::string& key, const Result& result) {
  if (copies_.empty()) {
    open_copies(line_of({{"journal_version", journal_version},
                         {"run_id", info_.id},
                         {"date", info_.date},
                         {"seed", info_.seed},
                         {"command", info_.command}}));
  }
  const double now_s = since_start_.seconds();
  const std::string line = line_of(
      {{"case", key}, {"wall_s", info_.wall_s + now_s}, {"result", result_to_json(result)}});
  const bool syncs = now_s >= std::max(next_sync_s_, sync_interval_s);
  for (Copy& copy : copies_) {
    try {
      if (copy.failure.empty()) {
        append(copy.file, line, copy.path);
        checked(syncs ? fdatasync(copy.file.get()) : 0, copy.path);
      }
    } catch (const std::system_error& error) {
      copy.failure = error.what();
    }
  }
  if (syncs) {
    next_sync_s_ = since_start_.seconds() + sync_interval_s;
  }
}

std::optional<fs::path> Journal::file() const {
  const auto whole = std::ranges::find(copies_, "", &Copy::failure);
  return whole == copies_.end() ? std::nullopt : std::optional(whole->path);
}

std::optional<fs::path> Journal::side_folder() const {
  // In the last folder that works, however the copies were found.
  for (size_t i = folders_.size(); i-- > 0;) {
    const auto copy = std::ranges::find(copies_, path_in(folders_[i]), &Copy::path);
    if (copy != copies_.end() && copy->failure.empty()) {
      return side_folder_of(copy->path);
    }
  }
  return std::nullopt;
}

std::string Journal::failure() const {
  return file() || copies_.empty() ? "" : copies_.front().failure;
}

void Journal::discard() {
  std::error_code ignored;
  for (const Copy& copy : std::exchange(copies_, {})) {
    if (copy.file.get() >= 0) {
      remove_journal(copy.path);
    }
  }
  for (const fs::path& path : journals_in(folders_, name_start)) {
    if (path.filename().string().starts_with(prefix_) ||
        fs::last_write_time(path, ignored) < std::chrono::file_clock::now() - kept_for) {
      remove_if_abandoned(path);
    }
  }
}

}  // namespace gemmbench
