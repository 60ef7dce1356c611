#include "io/cell_edits.hpp"

#include <algorithm>
#include <vector>

#include "arrow/read.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/cell_spelling.hpp"
#include "io/parse_cells.hpp"
#include "io/text_blocks.hpp"
#include "kernels/gather.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// `column`, with a null in each row whose cell of `text` passes `test`.
template <class Test>
Column null_where(const Column& column, const Column& text, const Test& test) {
  Buffer<Row> rows(text.size());
  parallel_ranges(text.size(), kTextTaskRows, [&](size_t begin, size_t end) {
    for_each_text_block(text, begin, end, [&](size_t row, auto cells) {
      for (const std::string_view cell : cells) {
        rows[row] = cell.data() && test(cell) ? kNoRow : static_cast<Row>(row);
        ++row;
      }
    });
  });
  return std::ranges::find(rows, kNoRow) == rows.end() ? column : take(column, rows, true);
}

}  // namespace

Column without_words(const Column& column, std::span<const std::string> words) {
  if (words.empty() || !has_text_form(column.type())) return column;
  std::vector<ExactNumber> numbers;
  for (const std::string& word : words) {
    if (NumberText::read(word)) numbers.emplace_back(word);
  }
  return null_where(column, to_text(column), [&](std::string_view cell) {
    cell = trim_spaces(cell);
    if (std::ranges::find(words, cell) != words.end()) return true;
    return !numbers.empty() && NumberText::read(cell) && std::ranges::count(numbers, ExactNumber(cell)) > 0;
  });
}

bool has_missing_words(const Column& text) {
  struct Finding {
    bool found = false;
    void add_cell(std::string_view cell) {
      // No such word begins with a digit, and most keys do.
      if (cell.empty() || !is_digit(cell[0])) found |= means_missing(cell);
    }
    void merge(const Finding& later) { found |= later.found; }
  };
  Finding finding;
  summarize_text(text, Finding{}, finding);
  return finding.found;
}

Column without_missing_words(const Column& text) { return null_where(text, text, means_missing); }

void FillDown::refuse_to_repeat_errors(const Column& cells, std::span<const Row> sources) {
  const std::vector<std::string_view> texts = text_cells(cells);
  for (Row row = 0; row < sources.size(); ++row) {
    const std::string_view repeated = texts[sources[row]];
    if (sources[row] == row || !repeated.data() || !repeated.empty()) continue;
    fail(ErrorKind::value, "cell-broken",
         "`fill_down` would repeat a cell of column {} that is an error or a formula with no value. Correct "
         "the "
         "cell, or have a spreadsheet program calculate and save the workbook.",
         quote(cells.name));
  }
}

Column FillDown::fill(const Column& cells) {
  if (cells.size() == 0) return cells;
  // A view that is repeated would keep its whole block of the file alive.
  const Column batch = compact_text(cells);
  // The row above the batch goes first, so that every cell to repeat is in one column.
  std::vector<Chunk> chunks = above_ ? above_->chunks() : std::vector<Chunk>();
  chunks.insert(chunks.end(), batch.chunks().begin(), batch.chunks().end());
  const Column all = batch.with_data(batch.type_ptr(), std::move(chunks));

  std::vector<uint8_t> is_blank(all.size());
  read_nulls(all, 0, all.size(), is_blank.data());
  if (all.type().values().kind == Kind::string && !empty_strings_are_errors_) {
    for_each_text_block(all, 0, all.size(), [&](size_t row, auto block) {
      for (const std::string_view cell : block) is_blank[row++] = trim_spaces(cell).empty();
    });
  }
  std::vector<Row> rows(all.size());
  for (Row row = 1; row < rows.size(); ++row) rows[row] = is_blank[row] ? rows[row - 1] : row;
  if (empty_strings_are_errors_) refuse_to_repeat_errors(all, rows);
  Column filled = take(all, std::span(rows).last(batch.size()));
  const Row last = filled.size() - 1;
  above_ = take(filled, {&last, 1});
  return filled;
}

}  // namespace condjoin
