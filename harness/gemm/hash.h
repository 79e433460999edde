#pragma once

#include <string>
#include <string_view>

namespace gemmbench {

/// 16 hexadecimal digits. Histories, bundles and metrics hold these, so it must never change.
std::string hash_text(std::string_view bytes);

}  // namespace gemmbench
