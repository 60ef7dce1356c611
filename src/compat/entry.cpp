#include "compat/entry.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "arrow/column.hpp"
#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "base/name_table.hpp"
#include "base/number_text.hpp"
#include "base/quote.hpp"
#include "expr/key_set.hpp"
#include "expr/pattern.hpp"

namespace condjoin {
namespace {

using Shape = Entry::Shape;

constexpr Named<EntryOp> kComparisons[] = {
    {"eq", EntryOp::eq}, {"ne", EntryOp::ne}, {"lt", EntryOp::lt},     {"le", EntryOp::le},
    {"gt", EntryOp::gt}, {"ge", EntryOp::ge}, {"join", EntryOp::join}, {"antijoin", EntryOp::antijoin},
};

std::string describe_comparator(const Entry& entry) {
  switch (entry.shape) {
    case Shape::missing:
      return "missing";
    case Shape::scalar:
      return entry.comparator[0].is_string ? "the string " + quote(entry.comparator[0].text)
                                           : entry.comparator[0].text;
    case Shape::list:
      return "a list";
    case Shape::file:
      return "a list file";
    default:
      return "neither a single value nor a list";
  }
}

void check_column(const Entry& entry) {
  if (entry.column.has_value() == entry.name.has_value()) {
    fail(ErrorKind::value, "entry-invalid",
         "An entry has {}. Give one: column for letters such as A, or name for a header name.",
         entry.column ? "both column and name" : "neither column nor name");
  }
  if (entry.column && !position_of_letters(*entry.column)) {
    fail(ErrorKind::value, "entry-invalid",
         "column is {0}, and it takes spreadsheet letters from A to ZZZ. For a header name, write name: {0}.",
         quote(*entry.column));
  }
}

void check_list(const Entry& entry) {
  if (entry.shape != Shape::list && entry.shape != Shape::file) {
    fail(ErrorKind::type, "comparison-membership-comparator-required",
         "{} needs a list, and the comparator is {}. Write a list of strings such as [\"a\", \"b\"], or give "
         "comparator_file.",
         entry.comparison, describe_comparator(entry));
  }
  if (entry.shape == Shape::list ? entry.comparator.empty()
                                 : entry.keys && entry.keys->values().size() == 0) {
    fail(ErrorKind::value, "comparison-membership-empty",
         "The list of {} is empty, so it would {} no row. Add an identifier, or remove the entry.",
         entry.comparison, comparison_of(entry) == EntryOp::join ? "keep" : "drop");
  }
  const auto bare = std::ranges::find(entry.comparator, false, &Spelled::is_string);
  if (bare == entry.comparator.end()) return;
  const size_t count = std::ranges::count(entry.comparator, false, &Spelled::is_string);
  fail(ErrorKind::type, "comparison-membership-member-not-a-string",
       "The list of {0} has the member {1}, which is not a string. Quote it: \"{1}\".{2}", entry.comparison,
       bare->text, count > 1 ? fmt::format(" Do the same for {} more.", with_commas(count - 1)) : "");
}

void check_threshold(const Entry& entry) {
  const bool is_scalar = entry.shape == Shape::scalar;
  const std::optional<double> number = is_scalar ? parse_number(entry.comparator[0].text) : std::nullopt;
  const bool reads_as_number = number && !std::isnan(*number);
  if (reads_as_number && !entry.comparator[0].is_string) return;
  fail(ErrorKind::type, "comparison-nonnumeric-comparator", "{} needs a number, and the comparator is {}. {}",
       entry.comparison, describe_comparator(entry),
       reads_as_number ? "Remove the quotes." : "Write one such as 0.05 or 5e-8.");
}

void check_pattern(const std::string& pattern) {
  const auto refuse = [&](std::string_view why) {
    fail(ErrorKind::value, "regex-bad-pattern", "The pattern {} {}", quote(pattern), why);
  };
  if (pattern.find_first_not_of(" \t\r\n") == std::string::npos)
    refuse("is blank. Write a pattern; \\s matches a space.");
  check_pattern_syntax(pattern);
  if (matches_empty_text(pattern))
    refuse("matches the empty string. Make it need a character: + for *, and no empty side of |.");
}

void check_string(const Entry& entry) {
  if (entry.shape != Shape::scalar || !entry.comparator[0].is_string) {
    fail(ErrorKind::type, "comparison-bad-comparator-type",
         "{} needs one string, and the comparator is {}. {}", entry.comparison, describe_comparator(entry),
         entry.shape == Shape::scalar ? fmt::format("Quote it: \"{}\".", entry.comparator[0].text)
                                      : "Give a string, or use join or antijoin for a list.");
  }
  if (entry.regex) check_pattern(entry.comparator[0].text);
}

void check_comparator(const Entry& entry) {
  const EntryOp comparison = comparison_of(entry);
  if (is_membership(comparison)) return check_list(entry);
  return is_ordering(comparison) ? check_threshold(entry) : check_string(entry);
}

void check_regex_flag(const Entry& entry) {
  if (!entry.regex || comparison_of(entry) == EntryOp::eq || comparison_of(entry) == EntryOp::ne) return;
  fail(ErrorKind::value, "comparison-regex-requires-eq-ne",
       "regex is set on {}, and only eq and ne take a pattern. Remove regex, or use eq or ne.",
       entry.comparison);
}

}  // namespace

std::vector<Error> check_entry(const Entry& entry) {
  std::vector<Error> problems;
  for (const auto check : {check_column, check_regex_flag, check_comparator}) {
    try {
      check(entry);
    } catch (const Error& problem) {
      // An unknown comparison stops two checks.
      if (problems.empty() || problems.back().detail() != problem.detail()) problems.push_back(problem);
    }
  }
  return problems;
}

EntryOp comparison_of(const Entry& entry) {
  return choose_named("comparison", entry.comparison, kComparisons);
}

std::optional<Op> ordering_of(EntryOp comparison) {
  if (comparison == EntryOp::lt) return Op::lt;
  if (comparison == EntryOp::le) return Op::le;
  if (comparison == EntryOp::gt) return Op::gt;
  if (comparison == EntryOp::ge) return Op::ge;
  return std::nullopt;
}

Column comparator_texts(const Entry& entry) {
  std::vector<std::string_view> members;
  members.reserve(entry.comparator.size());
  for (const Spelled& member : entry.comparator) members.emplace_back(member.text);
  return make_text_column("", make_type("U"), members);
}

size_t find_entry_column(const Entry& entry, const std::vector<std::string>& names) {
  const char* missing =
      is_membership(comparison_of(entry)) ? "reindex-membership-column-missing" : "column-missing";
  const std::string given = entry.name.value_or(entry.column.value_or(""));
  const auto named = std::ranges::find(names, given);
  if (entry.name) {
    if (named != names.end()) return find_column(names, given, "the table");
    fail(ErrorKind::key, missing, "There is no column '{}' in the table.{}", given, suggestion(given, names));
  }
  const size_t position = position_of_letters(given).value_or(0);
  if (position >= names.size()) {
    fail(ErrorKind::key, missing, "There is no column {} in the table, which has {}. {}", given,
         names.empty() ? "none" : "A to " + letters_of_position(names.size() - 1),
         named != names.end() ? fmt::format("For the column with that header, write name: {}.", given)
                              : "Check the letters, and a text file's delimiter.");
  }
  if (named != names.end() && names[position] != given) {
    fail(ErrorKind::value, "column-ambiguous",
         "column: {0} is the column '{1}' by position, but another column is named '{0}'. "
         "Write name: '{1}' or name: '{0}'.",
         given, names[position]);
  }
  return position;
}

}  // namespace condjoin
