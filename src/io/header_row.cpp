#include "io/header_row.hpp"

#include <algorithm>

#include "base/time_text.hpp"
#include "io/amount.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

using Records = std::span<const SampledRecord>;

// The rows below a header that are looked at for its columns' kind.
constexpr size_t kRowsCompared = 20;
// In a table, at most one row in so many is longer than the header, or has no delimiter.
constexpr size_t kRowsPerLongRow = 4;
constexpr size_t kRowsPerUnsplitRow = 2;

// A number, date, duration or address: what a column would hardly be named.
bool is_value(std::string_view cell) {
  cell = trim_spaces(cell);
  return Amount::read(cell, DecimalMark::point) || Amount::read(cell, DecimalMark::comma) ||
         WrittenMoment::read(cell) || read_duration(cell) || Address::read(cell);
}

bool is_word(std::string_view cell) { return !means_missing(cell) && !is_value(cell); }

bool has_values(const SampledRecord& record) { return std::ranges::any_of(record.cells, is_value); }

bool is_remark(const SampledRecord& record) {
  return record.cells[0].starts_with("# ") || record.cells[0].starts_with("##");
}

// Whether `header` has no number or date, and one of its words stands over a column that is mostly those.
bool names_values(const SampledRecord& header, Records below) {
  if (has_values(header)) return false;
  below = below.first(std::min(below.size(), kRowsCompared));
  for (size_t column = 0; column < header.used; ++column) {
    if (!is_word(header.cells[column])) continue;
    size_t values = 0, words = 0;
    for (const SampledRecord& row : below) {
      if (column >= row.used || means_missing(row.cells[column])) continue;
      ++(is_value(row.cells[column]) ? values : words);
    }
    if (values > words) return true;
  }
  return false;
}

// Whether nearly all rows fit, and most are split at all. The rest may be totals, footnotes or faults.
bool is_table_below(const SampledRecord& header, Records below) {
  size_t too_long = 0, unsplit = 0;
  for (const SampledRecord& row : below) {
    too_long += !row.fits_under(header);
    unsplit += row.cells.size() == 1 && header.used > 1;
  }
  return too_long * kRowsPerLongRow <= below.size() && unsplit * kRowsPerUnsplitRow <= below.size();
}

// The rows above a candidate for the header.
struct Above {
  size_t most_filled = 0;
  size_t most_used = 0;
  bool has_phrase = false;  // a row starts with several words, as titles do

  void add(const SampledRecord& record) {
    most_filled = std::max(most_filled, is_remark(record) ? 1 : record.filled);
    most_used = std::max(most_used, is_remark(record) ? 1 : record.used);
    has_phrase |= trim_spaces(record.cells[0]).find(' ') != std::string_view::npos;
  }
};

// Whether the row at `candidate` is a better header than the one at `header`, which is above it.
bool is_better_header(Records records, size_t header, size_t candidate, const Above& above,
                      bool is_usual_delimiter) {
  const SampledRecord& row = records[candidate];
  const Records below = records.subspan(candidate + 1);
  const bool follows_gap = row.number > records[candidate - 1].number + 1;
  const bool is_fuller = row.filled > above.most_filled;
  if ((!is_fuller && !follows_gap) || !is_table_below(row, below)) return false;

  if (is_fuller) {
    if (names_values(row, below)) return true;
    // A first row such as ",total" is a header with an unnamed column.
    if (row.used <= above.most_used && !follows_gap) return false;
    if (above.most_filled > 1) return follows_gap && row.used > above.most_used && !has_values(row);
    // Under a title, a header may have numbers, such as years, after its first cell.
    if (follows_gap || above.has_phrase) return !is_value(row.cells[0]) && row.used > above.most_used;
    return is_usual_delimiter && !has_values(row);
  }

  // After a blank row, and no wider than what is above: that may be a preamble, or a table of its own.
  const Records between = records.subspan(header + 1, candidate - header - 1);
  if (names_values(records[header], between) && between.size() >= below.size()) return false;
  if (between.size() > std::max(below.size(), kRowsCompared)) return false;
  if (row.used == 1 && !above.has_phrase) return false;
  if (names_values(row, below)) return true;
  // What is left is a line such as "Exported,2024-01-31" above a table of words that has another width.
  const auto is_as_wide = [&](const SampledRecord& other) { return other.cells.size() == row.cells.size(); };
  return between.empty() && !below.empty() && !has_values(row) && !is_as_wide(records[header]) &&
         has_values(records[header]) && std::ranges::all_of(below, is_as_wide);
}

}  // namespace

size_t find_header(Records records, bool is_usual_delimiter) {
  size_t header = 0;
  Above above;
  for (size_t candidate = 1; candidate < records.size(); ++candidate) {
    above.add(records[candidate - 1]);
    if (is_better_header(records, header, candidate, above, is_usual_delimiter)) header = candidate;
    // A header with rows of values right under it is settled. What follows a gap is then a footer.
    const Records rows = records.subspan(header + 1, candidate - header);
    if (rows.size() == kRowsCompared && is_table_below(records[header], rows) && records[header].filled > 1 &&
        names_values(records[header], rows)) {
      break;
    }
  }
  return header;
}

}  // namespace condjoin
