// The start of the file is split by each usual delimiter in turn, io/header_row.hpp finds the header of each
// splitting, and the one with the most rows that fit their header wins.
#include "io/layout.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "io/cell_spelling.hpp"
#include "io/header_row.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {
namespace {

constexpr size_t kSampleBytes = size_t{2} << 20;
constexpr size_t kSampleRecords = 200;
constexpr std::string_view kRowNamesColumn = "row_names";

// The start of the file as one dialect splits it.
struct Splitting {
  Dialect dialect;
  std::vector<SampledRecord> records;  // the first that are not blank
  bool covers_sample = true;
  std::optional<MalformedText> fault;
  size_t header = 0;
  bool has_row_names = false;

  // Greater for the likelier one: it has several columns, then more rows that fit them, then more columns.
  std::tuple<bool, size_t, size_t> score() const {
    if (records.empty()) return {false, 0, 0};
    const SampledRecord& names = records[header];
    const size_t width = names.cells.size() + (has_row_names ? 1 : 0);
    if (width == 1) return {false, 0, 1};
    const auto fits = [&](const SampledRecord& row) {
      return row.used <= width && row.cells.size() >= names.used;
    };
    return {true, std::ranges::count_if(std::span(records).subspan(header), fits), width};
  }
};

Splitting sample_records(std::string_view text, Dialect dialect, size_t skip) {
  Splitting splitting{dialect};
  RecordScanner scanner(text, dialect);
  try {
    for (size_t number = 0; !scanner.done() && splitting.records.size() < kSampleRecords; ++number) {
      SampledRecord record{.number = number, .start = scanner.position()};
      scanner.next([&](size_t column, std::string_view cell) {
        if (column <= kMaxTextColumns) record.cells.emplace_back(cell);
        if (trim_spaces(cell).empty()) return;
        ++record.filled;
        record.used = std::min(column, kMaxTextColumns) + 1;
      });
      record.end = scanner.position();
      if (number >= skip && record.filled > 0) splitting.records.push_back(std::move(record));
    }
  } catch (const MalformedText& malformed) {
    splitting.fault = malformed;
  }
  splitting.covers_sample = scanner.done();
  return splitting;
}

// R's write.table quotes the header, and starts each row with a quoted name for which the header has no cell.
bool suggests_row_names(std::string_view text, const Splitting& splitting) {
  if (splitting.records.size() < 2) return false;
  const SampledRecord& header = splitting.records[0];
  std::string quoted;
  for (const std::string& name : header.cells) {
    if (!quoted.empty()) quoted += splitting.dialect.delimiter;
    quoted += '"' + name + '"';
  }
  const size_t width = header.cells.size() + 1;
  const auto rows = std::span(splitting.records).subspan(1);
  const auto is_named = [&](const SampledRecord& row) {
    return row.cells.size() == width && text[row.start] == '"';
  };
  // If the last cell is always blank, the rows merely end in a delimiter.
  const auto is_full = [&](const SampledRecord& row) { return row.used == width; };
  return text.substr(header.start).starts_with(quoted) && std::ranges::all_of(rows, is_named) &&
         std::ranges::any_of(rows, is_full);
}

// Whether every row of the file has a name of its own. It holds 8 bytes a row: two names with one hash only
// cause an error, never a wrong reading.
bool has_distinct_row_names(const OpenText& open, const TextLayout& layout, const FileLabel& file) {
  std::vector<size_t> hashes;
  DelimitedReader reader(open(), layout, file);
  while (const std::optional<Table> batch = reader.next()) {
    for_each_text_block(batch->columns[0], 0, batch->rows, [&](size_t, auto cells) {
      for (const std::string_view cell : cells) hashes.push_back(std::hash<std::string_view>()(cell));
    });
  }
  std::ranges::sort(hashes);
  return std::ranges::adjacent_find(hashes) == hashes.end();
}

// Whether a space follows every delimiter, as in "id, name, price".
bool is_padded(const SampledRecord& header) {
  return header.used > 1 &&
         std::ranges::all_of(std::span(header.cells).subspan(1, header.used - 1),
                             [](const std::string& cell) { return cell.starts_with(' '); });
}

Splitting split_by(std::string_view text, char delimiter, const LayoutHints& hints) {
  const auto split = [&](bool padded) {
    Splitting splitting = sample_records(text, {delimiter, padded, hints.quoting}, hints.skip.value_or(0));
    splitting.has_row_names = suggests_row_names(text, splitting);
    const bool is_usual = delimiter == hints.delimiter.value_or(hints.usual_delimiter);
    if (!hints.skip && !splitting.has_row_names) splitting.header = find_header(splitting.records, is_usual);
    return splitting;
  };
  Splitting plain = split(false);
  const bool padded = delimiter != ' ' && !plain.records.empty() && is_padded(plain.records[plain.header]);
  return padded ? split(true) : plain;
}

Splitting likeliest_splitting(std::string_view text, const LayoutHints& hints) {
  Splitting best = split_by(text, hints.delimiter.value_or(hints.usual_delimiter), hints);
  if (hints.delimiter) return best;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    if (delimiter == hints.usual_delimiter || text.find(delimiter) == std::string_view::npos) continue;
    Splitting other = split_by(text, delimiter, hints);
    if (other.score() > best.score()) best = std::move(other);
  }
  return best;
}

// Excel names the delimiter in a first line such as "sep=;".
std::optional<char> named_delimiter(std::string_view text) {
  const bool is_named = text.size() > 5 && lowercase(text.substr(0, 4)) == "sep=" && is_line_end(text[5]) &&
                        !is_line_end(text[4]) && text[4] != '"';
  return is_named ? std::optional(text[4]) : std::nullopt;
}

size_t lines_in(std::string_view text) { return RecordScanner(text, {}).counts().lines; }

void check_header_is_text(std::string_view text, const FileLabel& file) {
  try {
    check_utf8(text);
    // UTF-16 without a byte-order mark is valid UTF-8, with a NUL beside each letter.
    if (const size_t nul = text.find('\0'); nul != std::string_view::npos)
      throw MalformedText{MalformedText::Cause::not_utf8, nul};
  } catch (const MalformedText& malformed) {
    fail_malformed(malformed.cause, file, lines_in(text.substr(0, malformed.at)) + 1);
  }
}

// Last columns with neither a name nor any data come from a delimiter at the end of each line.
size_t count_columns(const Splitting& splitting, bool covers_file, const OpenText& open,
                     const TextLayout& layout, const FileLabel& file) {
  const size_t header_cells = splitting.records[splitting.header].cells.size();
  size_t used = 0;
  for (const SampledRecord& record : std::span(splitting.records).subspan(splitting.header))
    used = std::max(used, record.used);
  if (used < header_cells && !covers_file)
    used = std::max(used, measure_rows(open, layout, file).widest_filled_row);
  return std::min(used, header_cells);
}

}  // namespace

std::string loose_name(std::string_view name) { return lowercase(trim_spaces(name)); }

std::optional<size_t> find_loosely(std::span<const std::string> names, std::string_view name) {
  if (std::ranges::count(names, name) == 1) return std::ranges::find(names, name) - names.begin();
  const std::string wanted = loose_name(name);
  if (std::ranges::count(names, wanted, loose_name) != 1) return {};
  return std::ranges::find(names, wanted, loose_name) - names.begin();
}

LineCounts measure_rows(const OpenText& open, TextLayout layout, const FileLabel& file) {
  layout.names.clear();
  layout.has_header = false;
  DelimitedReader reader(open(), layout, file);
  while (reader.next()) check_interrupt();
  return reader.counts();
}

std::optional<size_t> rows_above_name(const ReadBytes& read, Dialect dialect, std::string_view name) {
  Buffer<char> sample(kSampleBytes + 1);
  size_t size = read_fully(read, {sample.data(), kSampleBytes});
  sample[size++] = '\n';
  const size_t start =
      std::string_view(sample.data(), size).starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  const Splitting splitting = sample_records({&sample[start], size - start}, dialect, 0);
  for (const SampledRecord& record : splitting.records) {
    if (find_loosely(record.cells, name)) return record.number;
  }
  return std::nullopt;
}

TextLayout find_layout(const OpenText& open, const LayoutHints& hints, const FileLabel& file) {
  Buffer<char> sample(hints.has_header ? kSampleBytes : kByteOrderMark.size());
  size_t size = read_fully(open(), sample);
  TextLayout layout{.dialect = {hints.delimiter.value_or(hints.usual_delimiter), false, hints.quoting},
                    .has_header = hints.has_header};
  if (std::string_view(sample.data(), size).starts_with(kByteOrderMark))
    layout.skipped_bytes = kByteOrderMark.size();
  if (!hints.has_header) return layout;

  // The sample is cut to whole lines.
  const bool is_whole_file = size < sample.size();
  if (is_whole_file) sample[size++] = '\n';
  while (size > layout.skipped_bytes && !is_line_end(sample[size - 1])) --size;
  if (size == layout.skipped_bytes) {
    fail(ErrorKind::value, "limit-exceeded", "The first line of {} is longer than {}. Is it a table?",
         file.name, byte_size(kSampleBytes));
  }
  const std::string_view text(sample.data() + layout.skipped_bytes, size - layout.skipped_bytes);

  LayoutHints settled = hints;
  if (!hints.delimiter) settled.delimiter = named_delimiter(text);
  const bool starts_with_sep = named_delimiter(text) && !hints.skip;
  const size_t table_start = starts_with_sep ? std::min(text.find_first_not_of("\r\n", 5), text.size()) : 0;
  layout.skipped_bytes += table_start;
  const std::string_view table = text.substr(table_start);

  const Splitting splitting = likeliest_splitting(table, settled);
  const auto lines_above = [&](size_t at) { return lines_in(text.substr(0, table_start + at)); };
  if (splitting.records.empty()) {
    if (splitting.fault) {
      check_header_is_text(text.substr(0, table_start + splitting.fault->at), file);
      fail_malformed(splitting.fault->cause, file, lines_above(splitting.fault->at) + 1);
    }
    fail(ErrorKind::value, "source-empty", "{} has no header row. Give a file that starts with column names.",
         file.name);
  }
  const SampledRecord& header = splitting.records[splitting.header];
  check_header_is_text(text.substr(0, table_start + header.end), file);
  layout.dialect = splitting.dialect;
  layout.skipped_bytes += header.end;
  layout.skipped_records = header.number + 1 + lines_above(0);
  layout.skipped_lines = lines_above(header.end);
  layout.title_records = splitting.header;
  layout.drops_blank_rows = header.cells.size() > 1 || splitting.has_row_names || !hints.blank_may_be_null;

  const size_t columns =
      count_columns(splitting, is_whole_file && splitting.covers_sample, open, layout, file);
  layout.names.assign(header.cells.begin(), header.cells.begin() + static_cast<ptrdiff_t>(columns));
  if (splitting.has_row_names) {
    TextLayout named = layout;
    named.has_row_names = true;
    named.names.emplace(named.names.begin(), kRowNamesColumn);
    if (has_distinct_row_names(open, named, file)) return named;
  }
  return layout;
}

}  // namespace condjoin
