#include "jobs/job_parameters.hpp"

#include "expr/parameters.hpp"

namespace condjoin {

void read_parameters(ConfigReader& config, const YamlNode& map, JobParameters& into) {
  using Form = JobParameter::Form;
  const YamlNode* given = map.find("params");
  if (!given) return;
  if (given->form != YamlNode::Form::map)
    return config.report_wrong(*given, "params", "a map such as {limit: 0.05}");
  for (const YamlNode::Member& member : given->members) {
    const YamlNode& value = *member.value;
    if (value.form == YamlNode::Form::null) {
      into[member.key] = {Form::bare, {"null"}};
    } else if (value.form == YamlNode::Form::list) {
      JobParameter& list = into[member.key] = {Form::list};
      for (const YamlNodePtr& item : value.items) {
        if (item->form == YamlNode::Form::null) continue;
        list.texts.push_back(config.as_text(*item, "A member of a parameter").value_or(""));
      }
    } else {
      into[member.key] = {value.is_quoted ? Form::quoted : Form::bare,
                          {config.as_text(value, "A parameter").value_or("")}};
    }
  }
}

Parameters values_of(const JobParameters& parameters) {
  Parameters values;
  for (const auto& [name, parameter] : parameters) {
    if (parameter.form == JobParameter::Form::list) {
      const std::vector<std::string_view> members(parameter.texts.begin(), parameter.texts.end());
      values[name] = list_parameter(make_text_column("", make_type("U"), members));
    } else {
      const std::string& text = parameter.texts[0];
      values[name] =
          parameter.form == JobParameter::Form::quoted ? string_parameter(text) : spelled_parameter(text);
    }
  }
  return values;
}

}  // namespace condjoin
