// The options of a join, as a caller gives them. Each means what the Python argument of that name does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace condjoin {

enum class How { inner, left, right, outer, semi, anti };
// The rules for `keep` that take no column. Give the others as text: "largest(r.t)".
enum class KeepRule { all, any, first, last, random };
// Whether the matches that equal the last one kept are kept too.
enum class Ties { broken, all };
// How many matches a left row and a right row may have.
enum class Validate { many_to_many, many_to_one, one_to_many, one_to_one };

std::string name_of(How value);
std::string name_of(KeepRule value);
std::string name_of(Ties value);
std::string name_of(Validate value);

// An option that takes an enumerator, such as How::left, or its text, such as "left".
template <class Enum>
struct Choice : std::string {
  using std::string::string;
  Choice(std::string text) : std::string(std::move(text)) {}
  Choice(Enum value) : std::string(name_of(value)) {}
};

// Names of columns. Nothing means all of them.
using ColumnNames = std::optional<std::vector<std::string>>;

// A text for each of some names, in order.
using NamedTexts = std::vector<std::pair<std::string, std::string>>;

// The columns of one side that a result carries, and what it calls them.
struct ColumnSelection : ColumnNames {
  using ColumnNames::ColumnNames;
  ColumnSelection() = default;
  ColumnSelection(ColumnNames names) : ColumnNames(std::move(names)) {}
  // Each name with the one that it gets.
  ColumnSelection(const NamedTexts& renamed) : ColumnNames(std::in_place) {
    for (const auto& [name, new_name] : renamed) {
      (*this)->push_back(name);
      new_names.push_back(new_name);
    }
  }

  // Empty, or one for each name.
  std::vector<std::string> new_names{};
};

// The rows and columns of a join.
struct ResultOptions {
  Choice<How> how = "inner";
  Choice<KeepRule> keep = "all";
  std::optional<uint64_t> k{};
  Choice<Ties> ties = "broken";
  bool reuse = true;
  std::optional<uint64_t> seed{};
  ColumnSelection left_columns{};
  ColumnSelection right_columns{};
  // Each computed column's name and expression.
  NamedTexts add{};
  std::string suffix = "_right";
  bool indicator = false;
  bool positions = false;
  Choice<Validate> validate = "m:m";
  std::optional<uint64_t> max_rows{};
};

}  // namespace condjoin
#pragma GCC visibility pop
