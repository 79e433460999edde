#include "harness/kernels/bundle.h"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/gemm/errors.h"
#include "harness/gemm/hash.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view magic = "gemmbench-bundle ";
constexpr int format_version = 1;
constexpr uintmax_t max_file_bytes = uintmax_t{4} << 30;

/// Calls `visit(name, figure)` for each figure of a compile.
template <class Recorded, class Visit>
void for_each_figure(Recorded& artefact, Visit visit) {
  visit("compile_s", artefact.wall_s);
  visit("compile_cpu_s", artefact.cpu_s);
  visit("compile_peak_bytes", artefact.peak_bytes);
  visit("ir_lines", artefact.ir_lines);
  visit("ir_bytes", artefact.ir_bytes);
}

Json describe(const StoredBinary& stored) {
  Json item;
  item["backend"] = stored.backend;
  item["target"] = stored.target;
  item["kernel"] = stored.kernel;
  item["key"] = stored.key;
  item["sources"] = stored.sources;
  item["binary_bytes"] = stored.content.size();
  item["binary_hash"] = stored.recorded.hash;
  item["compiler_version"] = stored.recorded.compiler_version;
  for_each_figure(stored.recorded, [&](const char* name, const auto& figure) {
    if (figure) {
      item[name] = *figure;
    }
  });
  return item;
}

StoredBinary take_binary(const Json& item, std::string_view& contents) {
  StoredBinary stored{item.at("backend"), item.at("target"), item.at("kernel"), item.at("key")};
  item.at("sources").get_to(stored.sources);
  stored.content = contents.substr(0, item.at("binary_bytes").get<size_t>());
  contents.remove_prefix(stored.content.size());
  stored.recorded.hash = hash_text(stored.content);
  if (stored.recorded.hash != item.at("binary_hash").get<std::string>()) {
    throw InputError("the bundle is damaged: a binary does not match its hash");
  }
  stored.recorded.compiler_version = item.at("compiler_version");
  for_each_figure(stored.recorded, [&]<class T>(const char* name, std::optional<T>& figure) {
    if (item.contains(name)) {
      figure = item.at(name).get<T>();
    }
  });
  return stored;
}

std::string read_bytes(std::ifstream& in, size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(in.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

void add_content(std::string_view rest, Bundle& bundle) {
  constexpr size_t longest_heading = 100;
  const std::vector<std::string> heading = split(take_line(rest).substr(0, longest_heading), ' ');
  const int64_t version = parse_integer(heading[0], "the bundle's version");
  if (version > format_version) {
    throw InputError("a later gemmbench wrote this bundle");
  }
  if (version < 1 || heading.size() != 2 || heading[1] != hash_text(rest)) {
    throw InputError("the bundle is damaged: its content does not match its hash");
  }
  const Json manifest = Json::parse(take_line(rest));
  for (const Json& item : manifest.at("binaries")) {
    bundle.binaries.push_back(take_binary(item, rest));
  }
  bundle.choices.add_json(manifest.at("choices"));
}

}  // namespace

std::string serialize(const Bundle& bundle) {
  Json manifest = {{"binaries", Json::array()}, {"choices", bundle.choices.to_json()}};
  std::string contents;
  for (const StoredBinary& stored : bundle.binaries) {
    manifest["binaries"].push_back(describe(stored));
    contents += stored.content;
  }
  contents.insert(0, manifest.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  return fmt::format("{}{} {}\n{}", magic, format_version, hash_text(contents), contents);
}

void read_bundle(const fs::path& file, Bundle& bundle) {
  try {
    std::error_code error;
    const uintmax_t bytes = fs::file_size(file, error);
    if (bytes > max_file_bytes) {
      throw InputError(error ? error.message() : "a bundle is at most 4 GiB");
    }
    std::ifstream in(file, std::ios::binary);
    if (read_bytes(in, magic.size()) != magic) {
      throw InputError(in.is_open() ? "this is not a bundle" : "cannot be read");
    }
    add_content(read_bytes(in, bytes), bundle);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

StoredBinary store(const Artefact& artefact, std::string key) {
  std::ifstream in(artefact.binary, std::ios::binary);
  return {.key = std::move(key),
          .recorded = artefact,
          .content = read_bytes(in, fs::file_size(artefact.binary))};
}

Artefact restore(const StoredBinary& stored, const fs::path& folder, const std::string& source) {
  const fs::path file = folder / binary_name;
  fs::create_directories(folder);
  write_file(file, stored.content);
  // The command backend may run it as a program.
  fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
  return {.binary = file,
          .source = source,
          .hash = stored.recorded.hash,
          .compiler_version = stored.recorded.compiler_version,
          .binary_bytes = std::ssize(stored.content),
          .ir_lines = stored.recorded.ir_lines,
          .ir_bytes = stored.recorded.ir_bytes};
}

}  // namespace gemmbench
