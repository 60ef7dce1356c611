#pragma once

#include "exec/matches.hpp"
#include "exec/options.hpp"

namespace condjoin {

// The columns of a join's result, and where each comes from.
class Output {
 public:
  // `first_left_row` is the position of `left` in a stream. If `streaming`, types do not depend on values.
  Output(const Input& left, const Input& right, const Conditions& conditions, const JoinOptions& options,
         size_t first_left_row, bool streaming);

  // The least memory that a row takes.
  double row_bytes() const;

  // The pairs of `parts`, which start at 0, and then the right rows `unmatched`. If `each_left_once`, the
  // pairs have every left row exactly once, so the left columns are used as they are.
  Table build(const Matches& matches, std::span<const Matches::Part> parts, std::span<const Row> unmatched,
              bool each_left_once) const;

 private:
  // `both` has the left rows and then the right rows.
  enum class From { left, right, both, indicator };
  struct Source {
    From from;
    Column column;
  };

  void merge_by_columns(const Input& left, const Input& right, const Conditions& conditions, bool streaming);
  void add_unique(From from, Column column, std::string_view fix);

  JoinOptions options_;
  size_t left_rows_;
  std::vector<Source> sources_;
};

// Throws `column-clash`.
[[noreturn]] void fail_clash(std::string_view name, std::string_view fix);

}  // namespace condjoin
