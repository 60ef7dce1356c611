// Which of a left row's matches a join keeps, before any type is known.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.hpp"

namespace condjoin {

struct Keep {
  enum class Rule { all, any, first, last, smallest, largest, nearest };
  Rule rule = Rule::all;
  std::string left_column;   // of nearest
  std::string right_column;  // of smallest, largest and nearest

  bool ranks_by_value() const { return rule == Rule::smallest || rule == Rule::largest; }
  std::vector<std::string> columns(Side side) const {
    if (side == Side::left)
      return rule == Rule::nearest ? std::vector{left_column} : std::vector<std::string>();
    return rule == Rule::nearest || ranks_by_value() ? std::vector{right_column} : std::vector<std::string>();
  }
  void rename(const std::function<void(Side, std::string&)>& change) {
    if (!columns(Side::left).empty()) change(Side::left, left_column);
    if (!columns(Side::right).empty()) change(Side::right, right_column);
  }
};

Keep parse_keep(std::string_view text);

}  // namespace condjoin
