// Showing a user's text inside a message.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace condjoin {

// A user's value for a message: quoted, cut if long, and with control characters escaped.
inline std::string quote(std::string_view text) {
  constexpr size_t kShownBytes = 80;
  return fmt::format("{:?}{}", text.substr(0, kShownBytes), text.size() > kShownBytes ? "..." : "");
}

}  // namespace condjoin
