#include "exec/added_columns.hpp"

#include <set>

#include "expr/binder.hpp"
#include "expr/evaluate.hpp"

namespace condjoin {

AddedColumns::AddedColumns(std::span<const AddedColumn> added, const Table& left, const Table& right)
    : added_(added) {
  std::set<std::pair<Side, std::string>> read;
  for (const AddedColumn& column : added) {
    Binder(left, right).bind(column.value);
    for (const Side side : {Side::left, Side::right}) {
      for (std::string& name : column.value.columns(side)) read.emplace(side, std::move(name));
    }
  }
  for (const auto& [side, name] : read) {
    const bool is_left = side == Side::left;
    inputs_.push_back({is_left ? ResultColumn::From::left : ResultColumn::From::right,
                       (is_left ? left : right).column(name, table_name(side))});
  }
}

Table AddedColumns::finish(Table gathered) const {
  Table left{.rows = gathered.rows}, right{.rows = gathered.rows};
  const size_t shown = gathered.columns.size() - inputs_.size();
  for (size_t i = 0; i < inputs_.size(); ++i)
    (inputs_[i].from == ResultColumn::From::left ? left : right)
        .columns.push_back(gathered.columns[shown + i]);
  gathered.columns.resize(shown);
  const Binder binder(left, right);
  for (const auto& [name, value] : added_) {
    Column& column = gathered.columns.emplace_back(evaluate(binder.bind(value), gathered.rows));
    column.name = name;
    column.origin = {};
  }
  return gathered;
}

}  // namespace condjoin
