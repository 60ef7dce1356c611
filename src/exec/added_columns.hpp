// The computed columns of a join's result. The columns that they read are gathered with the others, with
// nulls for a padded side, and give way to the computed ones at the end.
#pragma once

#include "exec/row_writer.hpp"
#include "plan/request.hpp"

namespace condjoin {

class AddedColumns {
 public:
  // `added` must outlive this object. The tables have the key columns. Throws the errors about columns and
  // types.
  AddedColumns(std::span<const AddedColumn> added, const Table& left, const Table& right);

  // What is to be gathered after the result's other columns.
  const std::vector<ResultColumn>& inputs() const { return inputs_; }
  // Replaces those by the computed columns.
  Table finish(Table gathered) const;

 private:
  std::span<const AddedColumn> added_;
  std::vector<ResultColumn> inputs_;
};

}  // namespace condjoin
