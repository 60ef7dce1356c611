#include "api/parameter_values.hpp"

#include <fmt/format.h>

#include <cmath>

#include "expr/parameters.hpp"

namespace condjoin {
namespace {

Parameter parameter_of(bool value) { return spelled_parameter(value ? "true" : "false"); }
Parameter parameter_of(int64_t value) { return spelled_parameter(std::to_string(value)); }
// With a point, so that it takes the type of a float column, as a written fraction does.
Parameter parameter_of(double value) {
  return std::isnan(value) ? null_parameter() : spelled_parameter(fmt::format("{:#}", value));
}
Parameter parameter_of(const std::string& value) { return string_parameter(value); }
Parameter parameter_of(const SpelledConstant& value) { return spelled_parameter(value.text); }
Parameter parameter_of(const std::vector<int64_t>& members) {
  return list_parameter(make_column("", make_type("l"), Buffer<int64_t>(std::span(members))));
}
Parameter parameter_of(const std::vector<std::string>& members) {
  return list_parameter(
      make_text_column("", make_type("U"), std::vector<std::string_view>(members.begin(), members.end())));
}

}  // namespace

Parameters parameters_of(const ParameterValues& values) {
  Parameters parameters;
  for (const auto& [name, value] : values)
    parameters[name] = std::visit([](const auto& held) { return parameter_of(held); }, value);
  return parameters;
}

}  // namespace condjoin
