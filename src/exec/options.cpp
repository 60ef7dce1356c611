#include "exec/options.hpp"

#include "base/error.hpp"

namespace condjoin {

How parse_how(std::string_view text) {
  static const std::vector<std::string> kNames{"inner", "left", "right", "outer", "semi", "anti", "full"};
  const size_t index = choose_option("how", text, kNames);
  return kNames[index] == "full" ? How::outer : static_cast<How>(index);
}

Validate parse_validate(std::string_view text) {
  static const std::vector<std::string> kNames{"m:m",          "m:1",         "1:m",         "1:1",
                                               "many_to_many", "many_to_one", "one_to_many", "one_to_one"};
  const size_t index = choose_option("validate", text, kNames);
  return {(index & 1) != 0, (index & 2) != 0};
}

}  // namespace condjoin
