#pragma once

#include <span>
#include <string_view>

namespace gemmbench {

struct EmbeddedCatalog {
  std::string_view name;
  std::string_view text;
};

/// The files of shapes/catalogs, by name.
std::span<const EmbeddedCatalog> embedded_catalogs();

}  // namespace gemmbench
