// The columns of a join's result: which there are, their names, and where each comes from.
#pragma once

#include "exec/added_columns.hpp"
#include "exec/matches.hpp"
#include "exec/row_writer.hpp"
#include "exec/size_limit.hpp"
#include "plan/request.hpp"

namespace condjoin {

class Output {
 public:
  // `request` must outlive this object. `first_left_row` is the position of `left` in a stream. If
  // `streaming`, types do not depend on values.
  Output(const Input& left, const Input& right, const JoinRequest& request, size_t first_left_row,
         bool streaming);

  // The least memory that a row takes.
  double row_bytes() const { return RowWriter::row_bytes(columns_); }

  // Each writes some pairs and then the right rows `unmatched`, unless `limit` refuses that many rows.
  // `parts` start at 0.
  Table build(const Matches& matches, std::span<const Matches::Part> parts, std::span<const Row> unmatched,
              const SizeLimit& limit) const;
  // `picks` are the right rows of the left rows from `first_row` on.
  Table build(std::span<const Row> picks, size_t first_row, std::span<const Row> unmatched,
              const SizeLimit& limit) const;

  // For a caller that writes the rows itself. See RowWriter::Layout.
  RowWriter writer(uint64_t rows, std::optional<size_t> unchanged_left_from) const;
  // The result, once it has written them all.
  Table finish(const RowWriter& writer) const { return added_.finish(writer.finish()); }

 private:
  void merge_by_columns(const Input& left, const Input& right, bool streaming);
  void rename(Side side, std::span<ResultColumn> columns) const;
  void add_positions(size_t right_rows, size_t first_left_row);
  void require_unused(const std::string& name, std::string_view fix) const;
  void add_suffixes(size_t left_columns);
  void add_unique(ResultColumn column, std::string_view fix);

  const JoinRequest* request_;
  size_t left_rows_;
  AddedColumns added_;
  // Those that are shown, and then those that the added columns read.
  std::vector<ResultColumn> columns_;
};

// Throws `column-clash`.
[[noreturn]] void fail_clash(std::string_view name, std::string_view fix);

}  // namespace condjoin
