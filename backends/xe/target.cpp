#include "backends/xe/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe {
namespace {

constexpr int64_t kib = 1024;

struct Row {
  uint32_t architecture;  ///< with `release`, the first two numbers of the IP version
  uint32_t release;
  Target target;
};

const std::vector<Row>& table() {
  static const std::vector<Row> rows = {
      {12, 60, {"pvc", 16, true, true, 128 * kib, "pvc", "8x8x8"}},
      {12, 55, {"acm-g10", 8, true, false, 64 * kib, "dg2", "8x4x16"}},
      {12, 56, {"acm-g11", 8, true, false}},
      {12, 57, {"acm-g12", 8, true, false}},
      {12, 0, {"tgllp", 8, false, false}},
      {12, 10, {"dg1", 8, false, false}},
      {12, 61, {"pvc-vg", 16, false, true, 128 * kib}},
      {12, 70, {"mtl-u", 8, false, true}},
      {12, 71, {"mtl-h", 8, false, true}},
      {12, 74, {"arl-h", 8, true, true}},
      {20, 1, {"bmg", 16, true, true, 128 * kib}},
      {20, 4, {"lnl", 16, true, true, 128 * kib}},
      {30, 0, {"ptl", 16, true, true, 128 * kib}},
  };
  return rows;
}

/// The devices with DPAS that are older than the query for the IP version.
std::string_view name_by_pci_id(uint32_t id) {
  const auto within = [id](uint32_t first, uint32_t last) { return first <= id && id <= last; };
  if (id == 0x0bd0 || within(0x0bd5, 0x0bdb)) {
    return "pvc";
  }
  if (within(0x5690, 0x5692) || within(0x56a0, 0x56a2) || id == 0x56c0) {
    return "acm-g10";
  }
  if (within(0x5693, 0x5695) || within(0x56a5, 0x56a6) || within(0x56b0, 0x56b1) || id == 0x56c1) {
    return "acm-g11";
  }
  return within(0x5696, 0x5697) || within(0x56a3, 0x56a4) || within(0x56b2, 0x56b3) ? "acm-g12"
                                                                                    : "";
}

}  // namespace

std::string Target::ocloc_name() const {
  static const std::map<std::string, std::string> longer = {
      {"bmg", "bmg-g21"}, {"lnl", "lnl-m"}, {"ptl", "ptl-h"}};
  return longer.contains(name) ? longer.at(name) : name;
}

Target find_target(std::string_view name) {
  // ocloc has more than one name for these.
  static const std::map<std::string, std::string> aliases = {{"", "pvc"},
                                                             {"dg2", "acm-g10"},
                                                             {"dg2-g10", "acm-g10"},
                                                             {"ats-m150", "acm-g10"},
                                                             {"dg2-g11", "acm-g11"},
                                                             {"ats-m75", "acm-g11"},
                                                             {"dg2-g12", "acm-g12"},
                                                             {"tgl", "tgllp"},
                                                             {"mtl", "mtl-u"},
                                                             {"bmg-g21", "bmg"},
                                                             {"lnl-m", "lnl"},
                                                             {"ptl-h", "ptl"}};
  std::string wanted = to_lower(name);
  if (aliases.contains(wanted)) {
    wanted = aliases.at(wanted);
  }
  std::vector<std::string> names;
  for (const Row& row : table()) {
    if (row.target.name == wanted) {
      return row.target;
    }
    names.push_back(row.target.name);
  }
  throw InputError(unknown_name("target", name, names));
}

Target identify_target(uint32_t ip_version, uint32_t pci_id) {
  const auto found = std::ranges::find_if(table(), [&](const Row& row) {
    return ip_version != 0 ? ip_version >> 14 == (row.architecture << 8 | row.release)
                           : row.target.name == name_by_pci_id(pci_id);
  });
  return found == table().end() ? Target{fmt::format("{:#06x}", pci_id)} : found->target;
}

}  // namespace gemmbench::xe
