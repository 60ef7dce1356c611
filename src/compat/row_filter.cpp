#include "compat/row_filter.hpp"

#include <numeric>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/number_text.hpp"
#include "base/parallel.hpp"
#include "base/quote.hpp"
#include "compat/threshold.hpp"
#include "expr/constants.hpp"
#include "expr/logic.hpp"
#include "expr/pattern.hpp"
#include "kernels/gather.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// The order in which entries are tested, lowest first. Lists come first because they see every row anyway.
// Tests that cost by the cell come last, and skip the rows that are dropped by then.
constexpr int kListRank = 0;
constexpr int kCheapRank = 1;       // whole vectors are compared, or each label of a dictionary once
constexpr int kReadsTextRank = 2;   // each cell is matched or parsed
constexpr int kWritesTextRank = 3;  // each cell is first written as text

// The strings that an entry compares cells with.
std::shared_ptr<const KeySet> keys_of(const Entry& entry) {
  if (entry.keys)
    return entry.keys->is_text() ? entry.keys : std::make_shared<KeySet>(to_text(entry.keys->values()));
  return std::make_shared<KeySet>(comparator_texts(entry));
}

}  // namespace

// The one place where an entry becomes an expression.
class RowFilter::Operation {
 public:
  Operation(Entry given, bool counts_identifiers)
      : entry(std::move(given)), comparison(comparison_of(entry)) {
    if (entry.regex) {
      pattern_ = on_text_form(make_pattern_test(entry.comparator[0].text));
    } else if (!is_ordering(comparison)) {
      keys_ = keys_of(entry);
      entry.comparator = {};
    }
    if (is_membership(comparison)) audit.emplace(*keys_, counts_identifiers);
  }

  // True for the rows to keep; but under antijoin, for the rows to drop.
  Values bind(const Column& column) {
    require_text_form(column);
    met_non_number = false;
    const Values cells = ops::column(column, Side::left);
    if (const std::optional<Op> op = ordering_of(comparison))
      return compare_as_numbers(cells, *op, entry.comparator[0].text, met_non_number);
    if (cells.family == Family::any) return ops::untyped_constant(kMissing);
    const CellTestPtr test = pattern_ ? pattern_ : keys_->cell_test(column.type());
    return ops::test_cells(cells, "entry", comparison == EntryOp::ne ? negated(test) : test);
  }

  int rank(const Type& type) const {
    if (audit) return kListRank;
    const bool by_cell = pattern_ || (is_ordering(comparison) && !is_number(type.kind));
    if (!by_cell || type.labels) return kCheapRank;
    return type.kind == Kind::string ? kReadsTextRank : kWritesTextRank;
  }

  Entry entry;
  const EntryOp comparison;
  std::optional<ListAudit> audit;
  std::atomic<bool> met_non_number = false;

 private:
  std::shared_ptr<const KeySet> keys_;
  CellTestPtr pattern_;
};

namespace {

class NonNumber final : public CellTest {
  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    std::string_view cells[kMaskRows];
    read_text(column, begin, count, cells);
    narrow_each(count, mask, [&](size_t i) { return !parse_number(cells[i]); });
  }
};

// The first of the `kept` rows whose cell is no number, or the size of the column.
size_t first_non_number(const Column& column, const RowMask& kept) {
  const ColumnTest test(column, on_text_form(std::make_shared<NonNumber>()));
  for (size_t begin = 0; begin < column.size(); begin += kMaskRows) {
    check_interrupt();
    const size_t count = std::min(kMaskRows, column.size() - begin);
    uint64_t mask[kMaskWords] = {};
    std::copy_n(&kept[begin / 64], ceil_div(count, 64), mask);
    test.narrow(begin, count, mask);
    const uint64_t* word = std::ranges::find_if(mask, std::identity());
    if (word != std::end(mask)) return begin + (word - mask) * 64 + std::countr_zero(*word);
  }
  return column.size();
}

[[noreturn]] void refuse_cell(const Column& column, size_t row, size_t shown_row, const Entry& entry) {
  const Column text = to_text(column.slice(row, 1));
  fail(ErrorKind::value, "comparison-nonnumeric-cell",
       "Row {0} (counted from 0) of column '{1}' holds {2}, and {3} needs a number. Correct the cell, or "
       "drop such rows with another entry: comparison ne, comparator {2}.",
       shown_row, column.name, quote(text_cell(text, 0)), entry.comparison);
}

}  // namespace

RowFilter::RowFilter(std::vector<Entry> entries, bool counts_identifiers) {
  for (Entry& entry : entries) {
    if (const std::vector<Error> problems = check_entry(entry); !problems.empty())
      throw Error(problems.front());
    operations_.push_back(std::make_unique<Operation>(std::move(entry), counts_identifiers));
  }
}

RowFilter::RowFilter(RowFilter&&) noexcept = default;
RowFilter::~RowFilter() = default;

std::vector<size_t> RowFilter::find_columns(const std::vector<std::string>& names) const {
  std::vector<size_t> positions;
  positions.reserve(operations_.size());
  for (const auto& operation : operations_) positions.push_back(find_entry_column(operation->entry, names));
  return positions;
}

Table RowFilter::apply(const Table& batch, size_t first_row, std::span<const size_t> row_numbers) {
  Table cells{.rows = batch.rows};
  for (const size_t position : find_columns(batch.names())) cells.columns.push_back(batch.columns[position]);
  return take_where(batch, select(cells, first_row, row_numbers));
}

RowMask RowFilter::select(const Table& cells, size_t first_row, std::span<const size_t> row_numbers) {
  const size_t entries = operations_.size();
  std::vector<Values> tests;
  std::vector<RowMask> matched(entries);
  for (size_t i = 0; i < entries; ++i) {
    tests.push_back(operations_[i]->bind(cells.columns.at(i)));
    if (operations_[i]->audit) matched[i] = RowMask(ceil_div(cells.rows, 64));
  }
  std::vector<size_t> order(entries);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t i) { return operations_[i]->rank(cells.columns[i].type()); });

  RowMask kept = make_row_mask(cells.rows, [&](size_t begin, size_t count, uint64_t* mask) {
    for (const size_t i : order) {
      if (!operations_[i]->audit) {
        tests[i].test({begin, count}, mask);
        continue;
      }
      // A list is tested on every row, for its audit.
      uint64_t* hits = &matched[i][begin / 64];
      set_rows(count, hits);
      tests[i].test({begin, count}, hits);
      const uint64_t flip = operations_[i]->comparison == EntryOp::antijoin ? ~uint64_t{0} : 0;
      for (size_t word = 0; word < ceil_div(count, 64); ++word) mask[word] &= hits[word] ^ flip;
    }
  });

  // A cell that is no number is an error only in a row that every other entry keeps.
  std::pair<size_t, size_t> refused{cells.rows, 0};  // the row, and the entry
  for (size_t i = 0; i < entries; ++i) {
    if (operations_[i]->audit) operations_[i]->audit->observe(cells.columns[i], matched[i]);
    if (operations_[i]->met_non_number)
      refused = std::min(refused, {first_non_number(cells.columns[i], kept), i});
  }
  if (const auto [row, i] = refused; row < cells.rows)
    refuse_cell(cells.columns[i], row, row_numbers.empty() ? first_row + row : row_numbers[row],
                operations_[i]->entry);
  return kept;
}

std::vector<ListReport> RowFilter::reports() const {
  std::vector<ListReport> reports;
  for (size_t i = 0; i < operations_.size(); ++i) {
    if (const auto& audit = operations_[i]->audit) reports.emplace_back(audit->report()).entry = i;
  }
  return reports;
}

}  // namespace condjoin
