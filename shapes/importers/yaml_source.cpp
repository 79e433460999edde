#include "shapes/importers/yaml_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr size_t max_bytes = size_t{4} << 20;
constexpr size_t max_files = 200;

}  // namespace

YamlSource::YamlSource(Input& input, Catalog& catalog) : catalog_(catalog) {
  append(input, 0);
}

void YamlSource::append(Input& input, int file) {
  constexpr std::string_view directive = "include:";
  while (const auto next = input.next_line()) {
    const std::string_view line = next->substr(0, next->find_last_not_of(" \t\r\n") + 1);
    if (text_.size() > max_bytes || files_.size() > max_files) {
      catalog_.reject(0, fmt::format("YAML is limited to {} in {} files, with all that it includes",
                                     format_bytes(max_bytes), max_files));
    }
    if (!line.starts_with(directive)) {
      text_.append(line == "---" || line == "..." ? "" : line).push_back('\n');
      origins_.push_back({file, static_cast<int>(input.line_number())});
      continue;
    }
    const std::string_view name = trim(line.substr(0, line.find('#')).substr(directive.size()));
    const std::filesystem::path path = (input.file().parent_path() / name).lexically_normal();
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
      if (!name.ends_with("_common.yaml") && name != "known_bugs.yaml") {
        catalog_.enter(files_[file]);
        catalog_.reject(input.line_number(), fmt::format("include: no file {}", path.string()));
      }
    } else if (std::ranges::count(files_, path.string()) == 0) {
      files_.push_back(path.string());
      Input included(path);
      append(included, static_cast<int>(files_.size()) - 1);
    }
  }
}

int64_t YamlSource::enter(int line) const {
  if (line < 0 || origins_.empty()) {
    return 0;
  }
  const Origin& origin = origins_[std::min<size_t>(line, origins_.size() - 1)];
  catalog_.enter(files_[origin.file]);
  return origin.line;
}

}  // namespace gemmbench
