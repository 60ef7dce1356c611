// The steps that keep some rows or columns.
#include <numeric>

#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "compat/row_filter.hpp"
#include "io/layout.hpp"
#include "jobs/held_rows.hpp"
#include "jobs/step.hpp"
#include "jobs/where.hpp"
#include "kernels/gather.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {
namespace {

// `row_slice`.
class SliceStep final : public Step {
 public:
  explicit SliceStep(const Selection& selection) : start_(selection.start), stop_(selection.stop) {}

  void push(const Batch& batch) override {
    const size_t first = batch.first_row, end = first + batch.table.rows;
    const size_t from = std::clamp(start_, first, end), to = std::clamp(stop_, first, end);
    if (from < to || first == 0) emit({batch.table.slice(from - first, to - from), from});
  }

 private:
  size_t start_, stop_;
};

// `rows`. It holds the listed rows, to give them in the list's order at the end.
class RowsStep final : public Step {
 public:
  explicit RowsStep(const Selection& selection) : selection_(selection), ascending_(selection.rows) {
    std::ranges::sort(ascending_);
    ascending_.erase(std::unique(ascending_.begin(), ascending_.end()), ascending_.end());
  }

  void push(const Batch& batch) override {
    rows_seen_ = batch.first_row + batch.table.rows;
    std::vector<Row> rows;
    for (; found_ < ascending_.size() && ascending_[found_] < rows_seen_; ++found_) {
      rows.push_back(ascending_[found_] - batch.first_row);
    }
    if (!rows.empty()) parts_.push_back(compacted(take(batch.table, rows)));
  }

  void finish() override {
    if (found_ < ascending_.size()) {
      fail(ErrorKind::value, "row-missing", "rows has {}, but {} has {} rows, counted from 0.",
           ascending_[found_], selection_.source.label(), with_commas(rows_seen_));
    }
    std::vector<Row> order;
    order.reserve(selection_.rows.size());
    for (const size_t row : selection_.rows)
      order.push_back(std::ranges::lower_bound(ascending_, row) - ascending_.begin());
    emit({take(concatenate(parts_), order), 0, selection_.rows});
  }

 private:
  const Selection& selection_;
  std::vector<size_t> ascending_;
  size_t found_ = 0;
  size_t rows_seen_ = 0;
  std::vector<Table> parts_;
};

class WhereStep final : public Step {
 public:
  explicit WhereStep(const Where& where) : where_(where) {}

  void push(const Batch& batch) override {
    std::vector<size_t> numbers(batch.row_numbers.begin(), batch.row_numbers.end());
    if (numbers.empty()) {
      numbers.resize(batch.table.rows);
      std::iota(numbers.begin(), numbers.end(), batch.first_row);
    }
    const Table kept = where_.filter(batch.table, OnUnparsable::raise, &numbers);
    dropped_ += batch.table.rows - kept.rows;
    emit({kept, 0, numbers});
  }

  void rule_out(const SourceReader& reader, PartFlags& needed) override { where_.rule_out(reader, needed); }
  void count_skipped(size_t rows) override { dropped_ += rows; }

  void add_to(Report& report) const override {
    std::ranges::copy(where_.warnings(), std::back_inserter(report.warnings));
    if (dropped_ > 0)
      report.notes.push_back(fmt::format("Dropped {} row(s) by `where`.", with_commas(dropped_)));
  }

 private:
  const Where& where_;
  size_t dropped_ = 0;
};

std::vector<Entry> entries_of(const Selection& selection, std::span<const LoadedList> lists) {
  std::vector<Entry> entries;
  for (size_t i = 0; i < lists.size(); ++i)
    entries.emplace_back(selection.reindex[i].entry).keys = lists[i].keys;
  return entries;
}

Column identifiers_of(const Entry& entry, const LoadedList& list) {
  return list.keys ? list.keys->values() : comparator_texts(entry);
}

// `reindex`: the entries of compat/row_filter.hpp.
class ReindexStep final : public Step {
 public:
  ReindexStep(Sources& sources, const Selection& selection, std::vector<LoadedList> lists)
      : sources_(sources),
        selection_(selection),
        lists_(std::move(lists)),
        filter_(entries_of(selection, lists_)) {}

  void push(const Batch& batch) override {
    if (tested_.empty()) bind(batch.table);
    Table cells{.rows = batch.table.rows};
    for (const auto& [position, name, is_threshold, mark] : tested_) {
      Column column = batch.table.columns[position];
      if (is_threshold) column = sources_.without_own_missing_words(column);
      cells.columns.push_back(mark ? undress_numbers(column, *mark) : column);
    }
    emit({take_where(batch.table, filter_.select(cells, batch.first_row, batch.row_numbers))});
  }

  // Every list reports the identifiers that it never saw, so a part is skipped only if it has those of none.
  void rule_out(const SourceReader& reader, PartFlags& needed) override {
    PartFlags by_any(needed.size());
    bool keeps_only_listed = false;
    for (size_t i = 0; i < lists_.size(); ++i) {
      const Entry& entry = selection_.reindex[i].entry;
      if (!is_membership(comparison_of(entry))) continue;
      keeps_only_listed |= comparison_of(entry) == EntryOp::join;
      PartFlags by_list = needed;
      rule_out_unlisted(reader, find_column_of(entry, reader.shape(), selection_.source),
                        identifiers_of(entry, lists_[i]), by_list);
      add_flags(by_list, by_any);
    }
    if (!keeps_only_listed) return;
    // The warning that nothing matched compares the list with some cells.
    if (std::ranges::count(by_any, true) == 0) by_any.front() = true;
    needed = std::move(by_any);
  }

  void add_to(Report& report) const override {
    for (const LoadedList& list : lists_) report.include(list.report);
    for (const ListReport& list : filter_.reports()) {
      report.lists.push_back(
          {tested_[list.entry].name, list.identifiers, list.never_seen, list.first_never_seen});
      if (list.warning) report.warnings.push_back(*list.warning);
    }
  }

 private:
  struct Tested {
    size_t position;
    std::string name;
    bool is_threshold;
    std::optional<DecimalMark> mark;  // of numbers that must be respelled for a threshold
  };

  void bind(const Table& table) {
    const Source& source = selection_.source;
    std::vector<size_t> ordered;
    std::vector<Column> columns;
    for (const Reindex& reindex : selection_.reindex) {
      const size_t position = find_column_of(reindex.entry, table, source);
      const Column& column = table.columns[position];
      const bool is_threshold = is_ordering(comparison_of(reindex.entry));
      // Without a header, nothing is guessed.
      if (is_threshold && sources_.is_text(column) && (source.header || source.decimal)) {
        ordered.push_back(tested_.size());
        columns.push_back(column);
      }
      tested_.push_back({position, column.name, is_threshold});
    }
    sources_.survey_cells(columns);
    for (size_t i = 0; i < ordered.size(); ++i) {
      const DecimalMark mark = sources_.format(columns[i], CellType::real).mark;
      if (mark == DecimalMark::comma || sources_.profile(columns[i]).numbers.has_dress)
        tested_[ordered[i]].mark = mark;
    }
  }

  Sources& sources_;
  const Selection& selection_;
  std::vector<LoadedList> lists_;
  RowFilter filter_;
  std::vector<Tested> tested_;
};

class SelectStep final : public Step {
 public:
  SelectStep(std::vector<std::string> names, const Source& source)
      : names_(std::move(names)), source_(source) {}

  void push(const Batch& batch) override {
    while (positions_.size() < names_.size())
      positions_.push_back(find(batch.table, names_[positions_.size()]));
    Table selected{.rows = batch.table.rows};
    for (const size_t position : positions_) selected.columns.push_back(batch.table.columns[position]);
    emit({std::move(selected)});
  }

 private:
  // Capitals that name no column are taken as letters.
  size_t find(const Table& table, const std::string& name) const {
    const size_t position = position_of_letters(name).value_or(SIZE_MAX);
    const bool is_letters = position < table.columns.size() && letters_of_position(position) == name;
    return is_letters && !find_loosely(table.names(), name) ? position
                                                            : find_named_column(table, name, source_);
  }

  std::vector<std::string> names_;
  const Source& source_;
  std::vector<size_t> positions_;
};

// Gathers a right side or a list in memory.
class CollectStep final : public Step {
 public:
  CollectStep(const Selection& selection, Table& into)
      : compacts_(!selection.reindex.empty() || !selection.source.where.empty()), into_(into) {}

  void push(const Batch& batch) override { held_.add(compacts_ ? compacted(batch.table) : batch.table); }

  void finish() override { into_ = held_.release(); }

 private:
  bool compacts_;
  Table& into_;
  HeldRows held_;
};

}  // namespace

size_t find_column_of(const Entry& entry, const Table& table, const Source& source) {
  const std::vector<std::string> names = table.names();
  if (const auto position = entry.name ? find_source_column(names, *entry.name, source) : std::nullopt)
    return *position;
  try {
    return find_entry_column(entry, names);
  } catch (const Error& error) {
    throw Error(error.kind(), error.code(), fmt::format("{}: {}", source.label(), error.detail()));
  }
}

StepPtr make_slice_step(const Selection& selection) { return std::make_unique<SliceStep>(selection); }

StepPtr make_rows_step(const Selection& selection) { return std::make_unique<RowsStep>(selection); }

StepPtr make_where_step(Sources& sources, const Selection& selection) {
  return std::make_unique<WhereStep>(sources.where_of(selection.source));
}

StepPtr make_reindex_step(Sources& sources, const Selection& selection, std::vector<LoadedList> lists) {
  return std::make_unique<ReindexStep>(sources, selection, std::move(lists));
}

StepPtr make_select_step(const Section& section) {
  return std::make_unique<SelectStep>(section.select.value_or(std::vector<std::string>()),
                                      section.source.source);
}

StepPtr make_collect_step(const Selection& selection, Table& into) {
  return std::make_unique<CollectStep>(selection, into);
}

}  // namespace condjoin
