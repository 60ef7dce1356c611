// A field's metadata, which is also where Arrow names an extension type.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arrow/type.hpp"

namespace condjoin {

using Metadata = std::vector<std::pair<std::string, std::string>>;

// From and to the bytes of the C data interface. No bytes stand for no pairs.
Metadata decode_metadata(std::string_view bytes);
std::string encode_metadata(const Metadata& metadata);

// Such as "arrow.uuid", or empty for a plain type.
std::string extension_name(const Type& type);

bool is_uuid(const Type& type);

}  // namespace condjoin
