// A YAML document as an immutable tree that remembers lines and spellings.
// The command line builds such a tree without any YAML text.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace condjoin {

inline constexpr size_t kMaxJobBytes = size_t{4} << 20;
inline constexpr size_t kMaxYamlDepth = 32;
// Counted with every alias expanded, and with the template once for each section.
inline constexpr size_t kMaxYamlWeight = 4'000'000;

struct YamlNode;
using YamlNodePtr = std::shared_ptr<const YamlNode>;

struct YamlNode {
  enum class Form { null, scalar, list, map };
  struct Member {
    std::string key;
    size_t line;
    YamlNodePtr value;
  };

  Form form = Form::null;
  size_t line = 0;
  std::string text;
  bool is_quoted = false;
  std::vector<YamlNodePtr> items;
  std::vector<Member> members;
  // The values in this tree, where every 64 bytes of text count as one more.
  size_t weight = 1;
  size_t depth = 0;

  // Null if the key is absent or its value is null.
  const YamlNode* find(std::string_view key) const;
  bool is_scalar() const { return form == Form::scalar; }
  bool is_collection() const { return form == Form::list || form == Form::map; }
  // False for an unquoted number or boolean, and for anything that is no scalar.
  bool is_string() const;
};

// A fault in the document, or a limit that it passes.
struct YamlFault {
  size_t line;
  const char* code;
  std::string detail;
};

// Both throw YamlFault.
void check_yaml_depth(size_t depth, size_t line);
YamlNodePtr parse_yaml(std::string_view text);

// Maps are merged recursively and lists are joined. Anything else is replaced, and so is `row_slice`.
YamlNodePtr merge_nodes(const YamlNodePtr& base, const YamlNodePtr& over);

}  // namespace condjoin
