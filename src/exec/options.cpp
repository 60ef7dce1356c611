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

Aggregate parse_aggregate(std::string name, std::string_view function, std::optional<std::string> column) {
  static const std::vector<std::string> kNames{"count", "sum", "prod", "mean", "min", "max", "first", "last"};
  const auto parsed = static_cast<Aggregate::Function>(
      choose_option(fmt::format("The function of aggregate '{}'", name), function, kNames));
  if (!column && parsed != Aggregate::Function::count) {
    fail(ErrorKind::value, "option-invalid", "Aggregate '{}' needs a right column to take the {} of.", name,
         function);
  }
  return {std::move(name), parsed, std::move(column)};
}

}  // namespace condjoin
