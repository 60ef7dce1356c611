// Typed reading of a job's values that collects every problem, each with its line.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "base/name_table.hpp"
#include "condjoin/error.hpp"
#include "jobs/job.hpp"
#include "jobs/yaml_tree.hpp"

namespace condjoin {

using Words = std::vector<std::string_view>;

class ConfigReader {
 public:
  // Problems name `file` and a line, unless `file` is empty.
  explicit ConfigReader(std::string file) : file_(std::move(file)) {}

  void report(size_t line, const Error& problem);
  void report(size_t line, const char* code, std::string detail);
  // Throws one error that lists all problems, if there are any. It has the code of the first.
  void throw_problems();
  // "job.yaml:12: ", or nothing.
  std::string place(size_t line) const;

  // Runs `check`, and reports what it throws.
  template <class Check>
  void attempt(size_t line, const Check& check) {
    try {
      check();
    } catch (const Error& problem) {
      report(line, problem);
    }
  }

  // True once for each node of the document. A template's nodes come up in every section, and a check that
  // is slow, such as compiling a pattern, need not be repeated.
  bool is_first_visit(const YamlNode& node) { return visited_.insert(&node).second; }

  // Whether `node` is a map. Its keys must be `known` or `ignored`. `what` names it: "a source".
  bool expect_map(const YamlNode& node, std::string_view what, const Words& known, const Words& ignored = {});
  const std::set<std::string>& ignored_keys() const { return ignored_keys_; }

  // Each gives nothing if the key is absent or its value is wrong, and reports the latter.
  std::optional<std::string> text(const YamlNode& map, std::string_view key);
  std::optional<bool> flag(const YamlNode& map, std::string_view key);
  std::optional<size_t> count(const YamlNode& map, std::string_view key);
  // One name, or a list of them.
  std::optional<std::vector<std::string>> names(const YamlNode& map, std::string_view key);
  std::span<const YamlNodePtr> list(const YamlNode& map, std::string_view key);

  std::optional<std::string> as_text(const YamlNode& value, std::string_view what);
  std::optional<size_t> as_count(const YamlNode& value, std::string_view what);
  // What `word` stands for. Nothing if it is null, or if it is none of the `choices`, which is reported.
  template <class T, size_t kCount>
  std::optional<T> choice(const YamlNode* word, std::string_view what, const Named<T> (&choices)[kCount]) {
    std::optional<T> chosen;
    if (const std::optional<std::string> name = word ? as_text(*word, what) : std::nullopt)
      attempt(word->line, [&] { chosen = choose_named(what, *name, choices); });
    return chosen;
  }
  void report_wrong(const YamlNode& value, std::string_view what, std::string_view expected);

  // Those of the section that is being read.
  JobParameters parameters;

 private:
  std::string file_;
  std::vector<std::pair<size_t, Error>> problems_;
  std::set<std::string> reported_;  // a template's problem comes up in every section
  std::set<std::string> ignored_keys_;
  std::set<const YamlNode*> visited_;
};

}  // namespace condjoin
