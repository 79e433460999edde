#include "shapes/importers/config_section.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/gemm/errors.h"
#include "harness/gemm/json_errors.h"

namespace gemmbench {
namespace {

using nlohmann::json;

constexpr int max_depth = 32;

[[noreturn]] void refuse(const std::string& key, std::string_view expected, const json& value) {
  throw InputError(fmt::format("{} must be {}, not {}", key, expected, value.dump()));
}

std::string text_of(const std::string& key, const json& value) {
  if (!value.is_string()) {
    refuse(key, "text", value);
  }
  return value.get<std::string>();
}

int64_t size_of(const std::string& key, const json& value) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > 0x1p31 || number != std::floor(number)) {
    refuse(key, "a whole number from 0 to 2^31", value);
  }
  return static_cast<int64_t>(number);
}

template <class Value>
std::vector<Value> list_of(const json& object, const std::string& key,
                           Value (*read)(const std::string&, const json&)) {
  std::vector<Value> values;
  if (const auto found = object.find(key); found != object.end()) {
    // A single value is a range of one, and null of none.
    for (const json& member : *found) {
      values.push_back(read(key, member));
    }
  }
  return values;
}

}  // namespace

ConfigSection ConfigSection::parse(std::string_view text) {
  check_json_depth(text, max_depth);
  try {
    auto object = std::make_shared<json>(json::parse(text));
    if (!object->is_object()) {
      throw InputError("the JSON is not an object");
    }
    return ConfigSection(std::move(object));
  } catch (const json::exception& error) {
    throw InputError(std::string(cause_of(error)));
  }
}

ConfigSection ConfigSection::over(const ConfigSection& defaults) const {
  auto merged = std::make_shared<json>(*defaults.object_);
  merged->update(*object_);
  return ConfigSection(std::move(merged));
}

bool ConfigSection::has(const std::string& key) const {
  return object_->contains(key) && !object_->at(key).is_null();
}

std::vector<std::string> ConfigSection::keys() const {
  std::vector<std::string> keys;
  for (const auto& member : object_->items()) {
    keys.push_back(member.key());
  }
  return keys;
}

ConfigSection ConfigSection::section(const std::string& key) const {
  if (!has(key)) {
    return ConfigSection(std::make_shared<json>(json::object()));
  }
  if (!object_->at(key).is_object()) {
    refuse(key, "an object", object_->at(key));
  }
  return ConfigSection({object_, &object_->at(key)});
}

std::string ConfigSection::text(const std::string& key, const std::string& otherwise) const {
  return has(key) ? text_of(key, object_->at(key)) : otherwise;
}

bool ConfigSection::is_true(const std::string& key) const {
  if (has(key) && !object_->at(key).is_boolean()) {
    refuse(key, "true or false", object_->at(key));
  }
  return has(key) && object_->at(key).get<bool>();
}

int64_t ConfigSection::size(const std::string& key, int64_t otherwise) const {
  return has(key) ? size_of(key, object_->at(key)) : otherwise;
}

std::vector<std::string> ConfigSection::texts(const std::string& key) const {
  return list_of(*object_, key, text_of);
}

std::vector<int64_t> ConfigSection::sizes(const std::string& key) const {
  return list_of(*object_, key, size_of);
}

}  // namespace gemmbench
