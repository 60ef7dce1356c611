#include "jobs/config_reader.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr size_t kMostProblems = 200;

std::vector<std::string> owned(const Words& words) { return {words.begin(), words.end()}; }

std::string describe(const YamlNode& value) {
  if (value.is_scalar()) return quote(value.text);
  if (value.is_collection()) return value.form == YamlNode::Form::list ? "a list" : "a map";
  return "empty";
}

}  // namespace

std::string ConfigReader::place(size_t line) const {
  return file_.empty() ? "" : fmt::format("{}:{}: ", file_, line);
}

void ConfigReader::report(size_t line, const Error& problem) {
  if (reported_.insert(place(line) + problem.what()).second) problems_.emplace_back(line, problem);
  if (problems_.size() == kMostProblems) throw_problems();
}

void ConfigReader::report(size_t line, const char* code, std::string detail) {
  report(line, Error(ErrorKind::value, code, std::move(detail)));
}

void ConfigReader::throw_problems() {
  if (problems_.empty()) return;
  std::ranges::stable_sort(problems_, {}, [](const auto& problem) { return problem.first; });
  const auto& [first_line, first] = problems_.front();
  if (problems_.size() == 1) throw Error(first.kind(), first.code(), place(first_line) + first.detail());
  std::string all =
      fmt::format("{}{} problems:", problems_.size() >= kMostProblems ? "The first " : "", problems_.size());
  for (const auto& [line, problem] : problems_) {
    all += fmt::format("\n{}[{}] {}", place(line), problem.code(), problem.detail());
  }
  throw Error(first.kind(), first.code(), all);
}

void ConfigReader::report_wrong(const YamlNode& value, std::string_view what, std::string_view expected) {
  report(value.line, "config-value-invalid",
         fmt::format("{} is {}. Give {}.", what, describe(value), expected));
}

bool ConfigReader::expect_map(const YamlNode& node, std::string_view what, const Words& known,
                              const Words& ignored) {
  if (node.form != YamlNode::Form::map) {
    report_wrong(node, what, fmt::format("a map, with keys such as {}", *known.begin()));
    return false;
  }
  for (const YamlNode::Member& member : node.members) {
    if (std::ranges::count(ignored, member.key) > 0) {
      ignored_keys_.insert(member.key);
    } else if (std::ranges::count(known, member.key) == 0) {
      report(
          member.line, "config-key-unknown",
          fmt::format("{} has no key {}.{}", what, quote(member.key), suggestion(member.key, owned(known))));
    }
  }
  return true;
}

std::optional<std::string> ConfigReader::as_text(const YamlNode& value, std::string_view what) {
  if (value.is_scalar() && value.text.find('\0') == std::string::npos) return value.text;
  report_wrong(value, what, "a single piece of text");
  return {};
}

std::optional<size_t> ConfigReader::as_count(const YamlNode& value, std::string_view what) {
  if (const auto number = read_plain_integer(value.text); number && *number >= 0) return *number;
  report_wrong(value, what, "a whole number, 0 or more");
  return {};
}

std::optional<std::string> ConfigReader::text(const YamlNode& map, std::string_view key) {
  const YamlNode* value = map.find(key);
  return value ? as_text(*value, key) : std::nullopt;
}

std::optional<size_t> ConfigReader::count(const YamlNode& map, std::string_view key) {
  const YamlNode* value = map.find(key);
  return value ? as_count(*value, key) : std::nullopt;
}

std::optional<bool> ConfigReader::flag(const YamlNode& map, std::string_view key) {
  const YamlNode* value = map.find(key);
  if (!value) return {};
  const std::string word = lowercase(value->text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  report_wrong(*value, key, "true or false");
  return {};
}

std::span<const YamlNodePtr> ConfigReader::list(const YamlNode& map, std::string_view key) {
  const YamlNode* value = map.find(key);
  if (!value) return {};
  if (value->form != YamlNode::Form::list) report_wrong(*value, key, "a list");
  return value->items;
}

std::optional<std::vector<std::string>> ConfigReader::names(const YamlNode& map, std::string_view key) {
  const YamlNode* value = map.find(key);
  if (!value) return {};
  if (value->is_scalar()) return std::vector{value->text};
  std::vector<std::string> found;
  for (const YamlNodePtr& item : list(map, key)) {
    if (auto name = as_text(*item, fmt::format("A member of {}", key))) found.push_back(std::move(*name));
  }
  return found;
}

}  // namespace condjoin
