// Builds the tree of yaml_tree.hpp from libyaml's events.
#include <yaml.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <optional>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "jobs/yaml_tree.hpp"

namespace condjoin {
namespace {

using Form = YamlNode::Form;

std::string_view text_of(const yaml_char_t* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

[[noreturn]] void fail_syntax(size_t line, std::string detail) {
  throw YamlFault{line, "config-syntax", std::move(detail)};
}

// libyaml's parser, which lends out one event at a time.
class EventReader {
 public:
  explicit EventReader(std::string_view text) : text_(text) {
    if (!yaml_parser_initialize(&parser_)) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()), text.size());
  }
  ~EventReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }
  EventReader(const EventReader&) = delete;
  EventReader& operator=(const EventReader&) = delete;

  // Null at the end.
  const yaml_event_t* next() {
    yaml_event_delete(&event_);
    if (!yaml_parser_parse(&parser_, &event_)) fail_parsing();
    return event_.type == YAML_STREAM_END_EVENT ? nullptr : &event_;
  }

 private:
  [[noreturn]] void fail_parsing() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      fail_syntax(std::ranges::count(text_.substr(0, parser_.problem_offset), '\n') + 1,
                  fmt::format("This line is not UTF-8 text: {}. Save the job as UTF-8.", parser_.problem));
    }
    const size_t start_line = parser_.context_mark.line + 1, line = parser_.problem_mark.line + 1;
    const std::string_view context = parser_.context ? parser_.context : "";
    if (context == "while scanning a quoted scalar")
      fail_syntax(start_line, "A quote on this line is never closed.");
    const bool started_above = !context.empty() && start_line != line;
    fail_syntax(line, fmt::format("This is not valid YAML: {}{}.{}", parser_.problem,
                                  started_above ? fmt::format(", {} on line {}", context, start_line) : "",
                                  likely_cause()));
  }

  // What an editor does not show, or a copy from a page brings along.
  std::string_view likely_cause() const {
    if (text_.starts_with("```")) return " Remove the lines with ```.";
    if (text_.find("\n\t") != std::string_view::npos) return " Indent with spaces, not tabs.";
    if (text_.find("\u00a0") != std::string_view::npos)
      return " The job has no-break spaces; use plain ones.";
    return "";
  }

  std::string_view text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

// Pairs a map's items. Members that `<<` brings in yield to the map's own.
void pair_up(YamlNode& map) {
  std::map<std::string_view, size_t> lines;
  std::vector<const YamlNode*> merged;
  for (size_t i = 0; i + 1 < map.items.size(); i += 2) {
    const YamlNode& key = *map.items[i];
    const YamlNode& value = *map.items[i + 1];
    if (key.is_collection()) fail_syntax(key.line, "A key is a list or a map.");
    if (key.text == "<<" && value.is_collection()) {
      merged.push_back(&value);
      for (const YamlNodePtr& item : value.items) merged.push_back(item.get());
    } else if (const auto [first, is_new] = lines.emplace(key.text, key.line); is_new) {
      map.members.push_back({key.text, key.line, map.items[i + 1]});
    } else {
      fail_syntax(key.line,
                  fmt::format("The key {} is also on line {}. Keep one.", quote(key.text), first->second));
    }
  }
  for (const YamlNode* other : merged) {
    for (const YamlNode::Member& member : other->members) {
      if (lines.emplace(member.key, member.line).second) map.members.push_back(member);
    }
  }
  map.items.clear();
}

// The spaces that start each line of UTF-8 text. A line with nothing else counts as indented without end.
std::vector<size_t> indents_of(std::string_view text) {
  std::vector<size_t> indents;
  if (text.find('\0') != std::string_view::npos) return indents;  // UTF-16
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    indents.push_back(line.find_first_not_of(" \r"));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return indents;
}

class TreeBuilder {
 public:
  explicit TreeBuilder(std::string_view text) : indents_(indents_of(text)) {}

  YamlNodePtr root;

  void take(const yaml_event_t& event) {
    const size_t line = event.start_mark.line + 1;
    switch (event.type) {
      case YAML_DOCUMENT_START_EVENT:
        if (root) fail_syntax(line, "A second document starts here. A job is one.");
        return;
      case YAML_ALIAS_EVENT:
        return add_alias(text_of(event.data.alias.anchor), line);
      case YAML_SCALAR_EVENT:
        return add_scalar(event, line);
      case YAML_SEQUENCE_START_EVENT:
        return open(
            {{.form = Form::list, .line = line}, std::string(text_of(event.data.sequence_start.anchor))});
      case YAML_MAPPING_START_EVENT: {
        const bool is_block = event.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE;
        return open({{.form = Form::map, .line = line},
                     std::string(text_of(event.data.mapping_start.anchor)),
                     is_block ? std::optional(event.end_mark.column) : std::nullopt});
      }
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return close();
      default:
        return;
    }
  }

 private:
  // A list or map that has not ended yet.
  struct Open {
    YamlNode node;
    std::string anchor;
    std::optional<size_t> key_indent;  // of a map that is laid out by indents
  };

  void add_alias(std::string_view anchor, size_t line) {
    const auto found = anchors_.find(std::string(anchor));
    if (found == anchors_.end()) {
      fail_syntax(
          line,
          fmt::format("The alias *{} names no value that ends above it. If it is text, quote it.", anchor));
    }
    attach(found->second);
  }

  void add_scalar(const yaml_event_t& event, size_t line) {
    constexpr size_t kBytesPerWeight = 64;
    const auto& scalar = event.data.scalar;
    const std::string_view tag = text_of(scalar.tag);
    if (!tag.empty() && tag != "!" && !tag.starts_with("tag:yaml.org,2002:"))
      fail_syntax(line, fmt::format("YAML takes {} for a tag. If it is text, quote it.", quote(tag)));
    if (scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE || scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE)
      check_quote_stays_inside(event.start_mark.line, event.end_mark.line);
    YamlNode node{.form = Form::scalar,
                  .line = line,
                  .text = std::string(reinterpret_cast<const char*>(scalar.value), scalar.length),
                  .is_quoted = scalar.style != YAML_PLAIN_SCALAR_STYLE || tag == "!" || tag == YAML_STR_TAG,
                  .weight = 1 + scalar.length / kBytesPerWeight};
    constexpr std::array kNulls{"", "~", "null", "Null", "NULL"};
    if (!node.is_quoted && std::ranges::count(kNulls, node.text) > 0) node = {.line = line, .text = "null"};
    finish(std::move(node), std::string(text_of(scalar.anchor)));
  }

  // YAML requires the later lines of a quoted value to be indented beyond its key, and libyaml does not check
  // that. So a quote that was left open, and a stray one further down, would swallow the keys between them.
  void check_quote_stays_inside(size_t first_line, size_t last_line) const {
    const auto map =
        std::find_if(open_.rbegin(), open_.rend(), [](const Open& open) { return open.key_indent; });
    if (map == open_.rend()) return;
    for (size_t line = first_line + 1; line <= last_line && line < indents_.size(); ++line) {
      if (indents_[line] > map->key_indent) continue;
      fail_syntax(first_line + 1,
                  fmt::format("A quote on this line is not closed before line {}, which is not "
                              "indented enough to go on with it.",
                              line + 1));
    }
  }

  void open(Open collection) {
    anchors_.erase(collection.anchor);
    open_.push_back(std::move(collection));
    check_limits(open_.back().node);
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    total_weight_ -= closed.node.weight - 1;  // its items count again as it is attached
    if (closed.node.form == Form::map) pair_up(closed.node);
    finish(std::move(closed.node), closed.anchor);
  }

  void finish(YamlNode node, const std::string& anchor) {
    const YamlNodePtr done = std::make_shared<YamlNode>(std::move(node));
    if (!anchor.empty()) anchors_[anchor] = done;
    attach(done);
  }

  void attach(const YamlNodePtr& node) {
    total_weight_ += node->weight;
    check_limits(*node);
    if (open_.empty()) {
      root = node;
      return;
    }
    YamlNode& parent = open_.back().node;
    parent.items.push_back(node);
    parent.weight += node->weight;
    parent.depth = std::max(parent.depth, node->depth + 1);
  }

  void check_limits(const YamlNode& node) const {
    check_yaml_depth(open_.size() + node.depth, node.line);
    if (total_weight_ <= kMaxYamlWeight) return;
    throw YamlFault{node.line, "limit-exceeded",
                    fmt::format("With its aliases expanded, the job has over {} values. Put long lists in "
                                "files, and name them with comparator_file.",
                                with_commas(kMaxYamlWeight))};
  }

  std::vector<size_t> indents_;
  std::vector<Open> open_;
  std::map<std::string, YamlNodePtr> anchors_;
  size_t total_weight_ = 0;
};

}  // namespace

YamlNodePtr parse_yaml(std::string_view text) {
  if (text.size() > kMaxJobBytes) {
    throw YamlFault{
        1, "limit-exceeded",
        fmt::format("The job is over {}. Put long lists in files, and name them with comparator_file.",
                    byte_size(kMaxJobBytes))};
  }
  // libyaml takes no null pointer, which an empty view may have.
  EventReader events(text.empty() ? "" : text);
  TreeBuilder builder(text);
  while (const yaml_event_t* event = events.next()) builder.take(*event);
  return builder.root ? builder.root : std::make_shared<YamlNode>(YamlNode{.line = 1});
}

}  // namespace condjoin
