#include "jobs/yaml_tree.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/number_text.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {

const YamlNode* YamlNode::find(std::string_view key) const {
  const auto found = std::ranges::find(members, key, &Member::key);
  return found == members.end() || found->value->form == Form::null ? nullptr : found->value.get();
}

bool YamlNode::is_string() const {
  if (!is_scalar() || is_quoted) return is_scalar();
  // NaN and Inf are names to YAML, which spells the numbers .nan and .inf.
  const bool is_number = text.find_first_of("0123456789") != std::string::npos && parse_number(text);
  return !is_number && !read_boolean(text);
}

void check_yaml_depth(size_t depth, size_t line) {
  if (depth <= kMaxYamlDepth) return;
  throw YamlFault{line, "limit-exceeded", fmt::format("Values are nested over {} deep.", kMaxYamlDepth)};
}

YamlNodePtr merge_nodes(const YamlNodePtr& base, const YamlNodePtr& over) {
  if (base->form != over->form || !base->is_collection()) return over;
  auto merged = std::make_shared<YamlNode>(*base);
  merged->line = over->line;
  merged->items.insert(merged->items.end(), over->items.begin(), over->items.end());
  std::map<std::string_view, size_t> places;
  for (const YamlNode::Member& member : base->members) places.emplace(member.key, places.size());
  for (const YamlNode::Member& member : over->members) {
    const auto place = places.find(member.key);
    if (place == places.end()) {
      merged->members.push_back(member);
      continue;
    }
    YamlNode::Member& known = merged->members[place->second];
    const bool is_one_value = member.key == "row_slice";  // although it is written as a list
    known.line = member.line;
    known.value = is_one_value ? member.value : merge_nodes(known.value, member.value);
  }
  return merged;
}

}  // namespace condjoin
