#include "tests/testing/environment.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace gemmbench::testing {

namespace fs = std::filesystem;

fs::path shared_path(const std::string& relative) {
  return fs::path(SHARED_DIR) / relative;
}
fs::path source_path(const std::string& relative) {
  return fs::path(SOURCE_DIR) / relative;
}
fs::path build_path(const std::string& relative) {
  return fs::path(BUILD_DIR) / relative;
}

std::string read_text(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) {
    throw std::runtime_error("cannot read " + file.string());
  }
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

void write_text(const fs::path& file, const std::string& text) {
  std::ofstream out(file, std::ios::binary);
  if (!(out << text)) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

std::vector<std::vector<std::string>> read_plain_csv(const fs::path& file) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines(read_text(file));
  for (std::string line; std::getline(lines, line);) {
    std::erase(line, '\r');
    std::istringstream cells(line + ",");
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) {
      rows.back().push_back(cell);
    }
  }
  return rows;
}

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "gemmbench-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error("cannot make " + name);
  }
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace gemmbench::testing
