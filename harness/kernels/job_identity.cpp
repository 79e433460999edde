#include "harness/kernels/job_identity.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "backends/support/shared_library.h"
#include "harness/gemm/hash.h"
#include "harness/gemm/text.h"
#include "harness/kernels/compiler.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

/// Anything larger is a tool or a library, and includes nothing.
constexpr uintmax_t largest_source_bytes = 16 << 20;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

/// The absolute paths in "/x", "-I/x", "--flag=/x", "-DHEADER=\"/x\"" or a shell's command line.
std::vector<fs::path> paths_in(const std::string& word) {
  static const RE2 path(R"((?:^|[\s=,:@"'<]|^-[a-zA-Z]+)(/[^\s,:;"'>]+))");
  std::vector<fs::path> paths;
  if (const size_t slash = word.find('/'); slash != std::string::npos) {
    paths.emplace_back(word.substr(slash));  // It may hold spaces.
  }
  re2::StringPiece rest(word);
  for (std::string found; RE2::FindAndConsume(&rest, path, &found);) {
    paths.emplace_back(found);
  }
  return paths;
}

class SourceFinder {
 public:
  explicit SourceFinder(const CompileJob& job) {
    std::vector<fs::path> named;
    for (const std::string& word : job.command) {
      std::ranges::move(paths_in(word), std::back_inserter(named));
    }
    std::error_code unreadable;
    std::ranges::copy_if(named, std::back_inserter(folders_),
                         [&](const fs::path& path) { return fs::is_directory(path, unreadable); });
    for (const auto& entry : job.files) {
      add_includes(std::istringstream(entry.second), {});
    }
    for (const fs::path& file : named) {
      // The compiler itself is known by its version, size and date, unless it is a script.
      if (is_file(file) && (file != job.command[0] || std::ifstream(file).get() == '#')) {
        add(file);
        add_neighbours(file);
      }
    }
  }

  std::set<fs::path> take_all() {
    while (!unread_.empty()) {
      const fs::path file = std::move(unread_.extract(unread_.begin()).value());
      if (fs::file_size(file) <= largest_source_bytes) {
        add_includes(std::ifstream(file), file.parent_path());
      }
    }
    return std::move(found_);
  }

 private:
  void add(const fs::path& file) {
    if (is_file(file) && found_.insert(fs::canonical(file)).second) {
      unread_.insert(file);
    }
  }

  /// These may be reached by an import or through a macro.
  void add_neighbours(const fs::path& file) {
    static const std::set<fs::path> headers = {".h",   ".hh",  ".hpp", ".hxx",
                                               ".cuh", ".inc", ".inl", ".def"};
    static const std::set<fs::path> with_modules = {".py", ".rs", ".zig", ".mojo", ".jl", ".sh"};
    std::error_code unreadable;
    for (const fs::path& other : fs::directory_iterator(file.parent_path(), unreadable)) {
      const fs::path kind = other.extension();
      if (headers.contains(kind) || (kind == file.extension() && with_modules.contains(kind))) {
        add(other);
      }
    }
  }

  void add_includes(std::istream&& text, const fs::path& own_folder) {
    static const RE2 include(R"(^\s*#\s*include\s*["<]([^">]+))");
    std::string name;
    for (std::string line; std::getline(text, line);) {
      if (line.find("include") != std::string::npos && RE2::PartialMatch(line, include, &name)) {
        add(own_folder / name);
        for (const fs::path& folder : folders_) {
          add(folder / name);
        }
      }
    }
  }

  std::vector<fs::path> folders_;
  std::set<fs::path> found_;
  std::set<fs::path> unread_;
};

/// A compiler's developer rebuilds it many times under one version.
std::string describe_executable(const std::string& name) {
  for (const fs::path folder : split(environment_variable("PATH"), ':')) {
    if (const fs::path file = folder / name; is_file(file)) {
      return fmt::format("{} {} {}", fs::canonical(file).string(), fs::file_size(file),
                         fs::last_write_time(file).time_since_epoch().count());
    }
  }
  return "";
}

}  // namespace

std::string job_hash(const CompileJob& job) {
  std::string all;
  const auto add = [&](const std::string& text) { all += fmt::format("{}:{}", text.size(), text); };
  for (const auto* words : {&job.command, &job.ir_command, &job.version_command, &job.outputs}) {
    std::ranges::for_each(*words, add);
    all += '\n';
  }
  for (const auto& [name, content] : job.files) {
    add(name);
    add(content);
  }
  add(job.ir_pattern);
  add(job.binary);
  return hash_text(all);
}

// Bundles store this hash, so it must never change for a job.
std::string portable_job_hash(CompileJob job) {
  static const RE2 in_word(R"(^(-[a-zA-Z]+|[^\s/]*="?)?/.*/)");
  static const RE2 in_text(R"(([\s="'<])/[^\s"'>]+/)");
  CompileJob portable{.files = std::move(job.files), .outputs = std::move(job.outputs)};
  for (size_t i = 1; i < job.command.size(); ++i) {
    std::string& word = portable.command.emplace_back(job.command[i]);
    RE2::Replace(&word, in_word, "\\1");
    RE2::GlobalReplace(&word, in_text, "\\1");
  }
  for (auto& entry : portable.files) {
    RE2::GlobalReplace(&entry.second, in_text, "\\1");
  }
  return job_hash(portable);
}

std::set<fs::path> find_sources(const CompileJob& job) {
  return SourceFinder(job).take_all();
}

std::string cache_key(const CompileJob& job, const std::string& compiler_version) {
  std::string all = fmt::format("{}\n{}\n{}\n", job_hash(job), compiler_version,
                                describe_executable(job.command.at(0)));
  for (const fs::path& source : find_sources(job)) {
    all += fmt::format("{} {}\n", source.string(), hash_file(source));
  }
  return hash_text(all);
}

}  // namespace gemmbench
