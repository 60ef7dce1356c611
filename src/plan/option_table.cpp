#include "plan/option_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/name_table.hpp"

namespace condjoin {

std::vector<JoinOption> options_of(ResultOptions& options) {
  return {
      {"how", &options.how, "HOW", "inner (default), left, right, outer, semi or anti"},
      {"keep", &options.keep, "RULE",
       "all (default), first, last, any, random, smallest(X, ...), largest(X, ...), nearest(l.a, r.b)"},
      {"k", &options.k, "N", "keep this many matches of each left row, best first (default: 1)"},
      {"ties", &options.ties, "WHICH", "all, to keep also the matches that equal the last one kept"},
      {"reuse", &options.reuse, "", "whether a right row may be picked by several left rows (default: yes)"},
      {"seed", &options.seed, "N", "for keep=random (default: 0)"},
      {"left_columns", &options.left_columns, "A,B=NEW", "the left columns to carry (default: all)"},
      {"right_columns", &options.right_columns, "A,B=NEW", "the right columns to carry (default: all)"},
      {"add", &options.add, "NAME=X", "a computed column, such as \"days=l.t - r.t\""},
      {"suffix", &options.suffix, "TEXT", "for right names that the left has too (default: _right)"},
      {"indicator", &options.indicator, "", "add _merge: both, left_only or right_only"},
      {"positions", &options.positions, "", "add left_row and right_row"},
      {"validate", &options.validate, "RULE", "1:1, m:1 or 1:m"},
      {"max_rows", &options.max_rows, "N", "fail if the result has more"},
  };
}

namespace {

constexpr Named<How> kHows[] = {{"inner", How::inner}, {"left", How::left}, {"right", How::right},
                                {"outer", How::outer}, {"semi", How::semi}, {"anti", How::anti},
                                {"full", How::outer}};
constexpr Named<KeepRule> kKeepRules[] = {{"all", KeepRule::all},
                                          {"any", KeepRule::any},
                                          {"first", KeepRule::first},
                                          {"last", KeepRule::last},
                                          {"random", KeepRule::random}};
constexpr Named<Ties> kTies[] = {{"broken", Ties::broken}, {"all", Ties::all}};
constexpr Named<Validate> kValidates[] = {
    {"m:m", Validate::many_to_many},          {"m:1", Validate::many_to_one},
    {"1:m", Validate::one_to_many},           {"1:1", Validate::one_to_one},
    {"many_to_many", Validate::many_to_many}, {"many_to_one", Validate::many_to_one},
    {"one_to_many", Validate::one_to_many},   {"one_to_one", Validate::one_to_one}};

// A value outside the enumeration gets a name that no option takes.
template <class Enum, size_t kCount>
std::string name_or_number(const Named<Enum> (&table)[kCount], Enum value) {
  const auto* found = std::ranges::find(table, value, &Named<Enum>::value);
  return found == std::end(table) ? std::to_string(static_cast<int>(value)) : std::string(found->name);
}

std::string spell(bool flag) { return flag ? "true" : "false"; }
std::string spell(const std::string& text) { return text; }
std::string spell(const std::optional<uint64_t>& count) { return count ? std::to_string(*count) : ""; }
std::string spell(const NamedTexts& texts) { return fmt::format("{}", texts); }

std::string spell(const ColumnSelection& names) {
  if (!names) return "";
  return fmt::format("{}", *names) + (names.new_names.empty() ? "" : fmt::format(" as {}", names.new_names));
}

std::string spell(const JoinOption& option) {
  return std::visit([](const auto* value) { return spell(*value); }, option.value);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> changed_options(ResultOptions options) {
  ResultOptions defaults;
  const std::vector<JoinOption> given = options_of(options), usual = options_of(defaults);
  std::vector<std::pair<std::string, std::string>> changed;
  for (size_t i = 0; i < given.size(); ++i) {
    if (std::string text = spell(given[i]); text != spell(usual[i]))
      changed.emplace_back(given[i].name, text);
  }
  return changed;
}

How parse_how(std::string_view text) { return choose_named("how", text, kHows); }
Ties parse_ties(std::string_view text) { return choose_named("ties", text, kTies); }
Validate parse_validate(std::string_view text) { return choose_named("validate", text, kValidates); }

std::string name_of(How value) { return name_or_number(kHows, value); }
std::string name_of(KeepRule value) { return name_or_number(kKeepRules, value); }
std::string name_of(Ties value) { return name_or_number(kTies, value); }
std::string name_of(Validate value) { return name_or_number(kValidates, value); }

}  // namespace condjoin
