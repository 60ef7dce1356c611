#include "jobs/yaml_tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/number_text.hpp"
#include "base/quote.hpp"
#include "io/cell_spelling.hpp"
#include "io/record_scanner.hpp"

namespace condjoin {
namespace {

using Form = YamlNode::Form;

// yaml-cpp queues a whole flow collection before it reports any of it, at about 300 bytes a bracket.
constexpr size_t kMostOpenBrackets = 10'000;

class TreeBuilder final : public YAML::EventHandler {
 public:
  YamlNodePtr root;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root) throw YamlFault{line_of(mark), "config-syntax", "A second document starts here. A job is one."};
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish({.line = line_of(mark), .text = "null"}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw YamlFault{line_of(mark), "config-syntax", "An alias stands inside the value that it names."};
    }
    attach(found->second);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    finish({.form = Form::scalar,
            .line = line_of(mark),
            .text = value,
            .is_quoted = tag == "!" || tag.ends_with(":str"),
            .weight = 1 + value.size() / 64},
           anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({{.form = Form::list, .line = line_of(mark)}, anchor});
    check_limits(open_.back().first);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({{.form = Form::map, .line = line_of(mark)}, anchor});
    check_limits(open_.back().first);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static size_t line_of(const YAML::Mark& mark) { return mark.line + 1; }

  void check_limits(const YamlNode& node) const {
    if (open_.size() + node.depth > kMaxYamlDepth) {
      throw YamlFault{node.line, "limit-exceeded",
                      fmt::format("Values are nested over {} deep.", kMaxYamlDepth)};
    }
    if (total_weight_ > kMaxYamlWeight) {
      throw YamlFault{node.line, "limit-exceeded",
                      fmt::format("With its aliases expanded, the job has over {} values. Put long lists in "
                                  "files, and name them with comparator_file.",
                                  with_commas(kMaxYamlWeight))};
    }
  }

  // Pairs a map's items. Members that `<<` brings in yield to the map's own.
  static void pair_up(YamlNode& map) {
    std::map<std::string_view, size_t> lines;
    std::vector<const YamlNode*> merged;
    for (size_t i = 0; i + 1 < map.items.size(); i += 2) {
      const YamlNode &key = *map.items[i], &value = *map.items[i + 1];
      if (key.form > Form::scalar) throw YamlFault{key.line, "config-syntax", "A key is a list or a map."};
      if (key.text == "<<" && value.form > Form::scalar) {
        merged.push_back(&value);
        for (const YamlNodePtr& item : value.items) merged.push_back(item.get());
      } else if (const auto [first, is_new] = lines.emplace(key.text, key.line); is_new) {
        map.members.push_back({key.text, key.line, map.items[i + 1]});
      } else {
        throw YamlFault{
            key.line, "config-syntax",
            fmt::format("The key {} is also on line {}. Keep one.", quote(key.text), first->second)};
      }
    }
    for (const YamlNode* other : merged) {
      for (const YamlNode::Member& member : other->members) {
        if (lines.emplace(member.key, member.line).second) map.members.push_back(member);
      }
    }
    map.items.clear();
  }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    total_weight_ -= node.weight - 1;
    if (node.form == Form::map) pair_up(node);
    finish(std::move(node), anchor);
  }

  void finish(YamlNode node, YAML::anchor_t anchor) {
    const YamlNodePtr done = std::make_shared<YamlNode>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = done;
    attach(done);
  }

  void attach(const YamlNodePtr& node) {
    total_weight_ += node->weight;
    check_limits(*node);
    if (open_.empty()) {
      root = node;
      return;
    }
    YamlNode& parent = open_.back().first;
    parent.items.push_back(node);
    parent.weight += node->weight;
    parent.depth = std::max(parent.depth, node->depth + 1);
  }

  std::vector<std::pair<YamlNode, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, YamlNodePtr> anchors_;
  size_t total_weight_ = 0;
};

size_t line_at(std::string_view text, size_t at) { return std::ranges::count(text.substr(0, at), '\n') + 1; }

void check_before_parsing(std::string_view text) {
  if (text.size() > kMaxJobBytes) {
    throw YamlFault{
        1, "limit-exceeded",
        fmt::format("The job is over {}. Put long lists in files, and name them with comparator_file.",
                    byte_size(kMaxJobBytes))};
  }
  for (size_t at = 0, open = 0; at < text.size(); ++at) {
    open += text[at] == '[' || text[at] == '{';
    open -= open > 0 && (text[at] == ']' || text[at] == '}');
    if (open > kMostOpenBrackets)
      throw YamlFault{line_at(text, at), "limit-exceeded", "Too many brackets are open."};
  }
}

}  // namespace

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

YamlNodePtr parse_yaml(std::string_view text) {
  check_before_parsing(text);
  std::string lines(text);
  // yaml-cpp does not take a lone CR for a line end.
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  std::istringstream stream(lines);
  TreeBuilder builder;
  try {
    // yaml-cpp reads UTF-16 itself.
    if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) check_utf8(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) continue;
  } catch (const MalformedText& malformed) {
    throw YamlFault{line_at(text, malformed.at), "config-syntax",
                    "This line is not UTF-8. Save the job as UTF-8."};
  } catch (const YAML::Exception& error) {
    const bool has_tabs = text.find("\n\t") != std::string_view::npos;
    throw YamlFault{static_cast<size_t>(error.mark.line + 1), "config-syntax",
                    fmt::format("This is not valid YAML: {}.{}", quote(error.msg),
                                has_tabs ? " Indent with spaces, not tabs." : "")};
  }
  return builder.root ? builder.root : std::make_shared<YamlNode>(YamlNode{.line = 1});
}

YamlNodePtr merge_nodes(const YamlNodePtr& base, const YamlNodePtr& over) {
  if (base->form != over->form || base->form < Form::list) return over;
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
    known = {member.key, member.line,
             member.key == "row_slice" ? member.value : merge_nodes(known.value, member.value)};
  }
  return merged;
}

}  // namespace condjoin
