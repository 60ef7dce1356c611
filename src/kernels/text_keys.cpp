#include "kernels/text_keys.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace condjoin {

SlotKey text_key(std::string_view value) {
  if (value.size() > detail::kMediumText)
    return {XXH3_64bits(value.data(), value.size()), SlotKey::kDigestTag};
  if (value.size() > kShortText) return detail::any_key(value.data(), value.size());
  char padded[kShortText + 1] = {};
  std::ranges::copy(value, padded);
  return detail::short_key(padded, value.size());
}

}  // namespace condjoin
