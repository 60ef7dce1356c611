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
enum class KeepRule { all, any, first, last };
// How many matches a left row and a right row may have.
enum class Validate { many_to_many, many_to_one, one_to_many, one_to_one };

std::string name_of(How value);
std::string name_of(KeepRule value);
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

// The rows and columns of a join.
struct ResultOptions {
  Choice<How> how = "inner";
  Choice<KeepRule> keep = "all";
  ColumnNames left_columns{};
  ColumnNames right_columns{};
  std::string suffix = "_right";
  bool indicator = false;
  bool positions = false;
  Choice<Validate> validate = "m:m";
  std::optional<uint64_t> max_rows{};
};

}  // namespace condjoin
#pragma GCC visibility pop
