#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmbench {

/// A JSON object of settings, in which null is as good as absent. A value of the wrong kind is an
/// InputError that names its key.
class ConfigSection {
 public:
  /// Throws an InputError if the text is not JSON of an object.
  static ConfigSection parse(std::string_view text);

  /// This, with the keys of `defaults` that it does not mention, even as null.
  ConfigSection over(const ConfigSection& defaults) const;

  bool has(const std::string& key) const;
  std::vector<std::string> keys() const;
  /// Empty if it is absent.
  ConfigSection section(const std::string& key) const;
  std::string text(const std::string& key, const std::string& otherwise = "") const;
  bool is_true(const std::string& key) const;
  /// A whole number from 0 to 2^31.
  int64_t size(const std::string& key, int64_t otherwise = 0) const;
  /// The members of a list, or the one value.
  std::vector<std::string> texts(const std::string& key) const;
  std::vector<int64_t> sizes(const std::string& key) const;

 private:
  explicit ConfigSection(std::shared_ptr<const nlohmann::json> object)
      : object_(std::move(object)) {}

  std::shared_ptr<const nlohmann::json> object_;
};

}  // namespace gemmbench
