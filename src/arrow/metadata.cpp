#include "arrow/metadata.hpp"

#include <cstdint>

#include "base/bits.hpp"

// The bytes are a count of pairs, and then each key and value behind its length. All numbers have 32 bits.
namespace condjoin {
namespace {

size_t take_number(std::string_view& bytes) {
  const auto number = load_at<int32_t>(bytes.data(), 0);
  bytes.remove_prefix(sizeof(number));
  return number;
}

std::string take_text(std::string_view& bytes) {
  const size_t size = take_number(bytes);
  std::string text(bytes.substr(0, size));
  bytes.remove_prefix(size);
  return text;
}

void append_number(size_t number, std::string& bytes) {
  const auto narrow = static_cast<int32_t>(number);
  bytes.append(reinterpret_cast<const char*>(&narrow), sizeof(narrow));
}

}  // namespace

Metadata decode_metadata(std::string_view bytes) {
  Metadata metadata(bytes.empty() ? 0 : take_number(bytes));
  for (auto& [key, value] : metadata) {
    key = take_text(bytes);
    value = take_text(bytes);
  }
  return metadata;
}

std::string encode_metadata(const Metadata& metadata) {
  std::string bytes;
  if (!metadata.empty()) append_number(metadata.size(), bytes);
  for (const auto& [key, value] : metadata) {
    append_number(key.size(), bytes);
    bytes += key;
    append_number(value.size(), bytes);
    bytes += value;
  }
  return bytes;
}

std::string extension_name(const Type& type) {
  for (const auto& [key, value] : decode_metadata(type.metadata)) {
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

bool is_uuid(const Type& type) { return type.format == "w:16" && extension_name(type) == "arrow.uuid"; }

}  // namespace condjoin
