#pragma once

#include <string>
#include <vector>

#include "shapes/catalog.h"
#include "shapes/input.h"

namespace gemmbench {

/// The text of a ROCm client's YAML file as one document, with each `include: FILE` that exists
/// written out. Its lines are numbered from 0, as the parser has them.
class YamlSource {
 public:
  YamlSource(Input& input, Catalog& catalog);

  const std::string& text() const { return text_; }
  bool is_included(int line) const { return origins_.at(line).file != 0; }
  /// Makes the file that `line` came from the catalogue's current one, and gives its line there.
  int64_t enter(int line) const;

 private:
  struct Origin {
    int file;
    int line;
  };

  void append(Input& input, int file);

  Catalog& catalog_;
  std::string text_;
  std::vector<std::string> files_ = {""};
  std::vector<Origin> origins_;
};

}  // namespace gemmbench
