#include "io/layout.hpp"

#include <set>

#include "base/error.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr size_t kSampleBytes = size_t{2} << 20;
constexpr size_t kSampleRecords = 200;

struct Record {
  std::vector<std::string> cells;
  size_t filled = 0;  // cells that are not blank
  size_t used = 0;    // up to the last of those
  size_t number = 0;  // among all records, blank ones too
  size_t end = 0;
};

// The file as one delimiter splits it.
struct Reading {
  Dialect dialect;
  std::vector<Record> records;  // the first that are not blank
  std::optional<MalformedText> fault;
  size_t header = 0;
  bool header_has_wanted_name = false;

  // Greater for the likelier reading.
  auto score() const {
    if (records.empty()) return std::tuple(false, false, size_t{0}, size_t{0});
    const size_t width = records[header].cells.size();
    const size_t fitting = std::count_if(records.begin() + header, records.end(), [&](const Record& record) {
      return record.used <= width && record.cells.size() >= records[header].used;
    });
    return std::tuple(header_has_wanted_name, width > 1, width > 1 ? fitting : 0, width);
  }
};

Reading sample_records(std::string_view text, Dialect dialect, size_t skip) {
  Reading reading{dialect};
  RecordScanner scanner(text, dialect);
  try {
    for (size_t number = 0; !scanner.done() && reading.records.size() < kSampleRecords; ++number) {
      Record record{.number = number};
      scanner.next([&](size_t column, std::string_view cell) {
        if (column <= kMaxTextColumns) record.cells.emplace_back(cell);
        if (trim_spaces(cell).empty()) return;
        ++record.filled;
        record.used = column + 1;
      });
      record.end = scanner.position();
      if (number >= skip && record.filled > 0) reading.records.push_back(std::move(record));
    }
  } catch (const MalformedText& malformed) {
    reading.fault = malformed;
  }
  return reading;
}

bool looks_like_data(const Record& record) {
  return std::ranges::any_of(record.cells, [](const std::string& cell) {
    return Number::read(cell, DecimalMark::point) || Number::read(cell, DecimalMark::comma) ||
           read_moment(cell, DayOrder::day_first) || read_moment(cell, DayOrder::month_first);
  });
}

// Only a row that is fuller than every row above it, or follows a blank one, can be the header. So a data
// row is not taken for it because it happens to hold a column's name.
void find_header(Reading& reading, const std::set<std::string>& wanted, bool is_first) {
  const std::vector<Record>& records = reading.records;
  size_t fullest = 0, most_names = 0;
  std::optional<size_t> below_titles;
  for (size_t i = 0; i < (is_first ? std::min<size_t>(1, records.size()) : records.size()); ++i) {
    const Record& record = records[i];
    const bool follows_gap = i > 0 && record.number > records[i - 1].number + 1;
    const bool is_fuller = record.filled > fullest;
    if (!is_fuller && !(follows_gap && most_names == 0)) continue;
    const size_t names = std::ranges::count_if(
        record.cells, [&](const std::string& cell) { return wanted.contains(loose_name(cell)); });
    if (names > most_names) {
      most_names = names;
      reading.header = i;
    }
    if (!below_titles && is_fuller && (fullest == 1 || follows_gap) && !looks_like_data(record))
      below_titles = i;
    fullest = std::max(fullest, record.filled);
  }
  reading.header_has_wanted_name = most_names > 0;
  // A first row such as ",total" is a header with an unnamed column.
  if (most_names == 0 && below_titles && records[0].used < records[*below_titles].used) {
    reading.header = *below_titles;
  }
}

bool is_padded(const Record& header) {
  return header.used > 1 && std::all_of(header.cells.begin() + 1, header.cells.begin() + header.used,
                                        [](const std::string& cell) { return cell.starts_with(' '); });
}

Reading read_with(std::string_view text, char delimiter, const LayoutHints& hints) {
  std::set<std::string> wanted;
  for (const std::string& name : hints.names) wanted.insert(loose_name(name));
  const auto read = [&](Dialect dialect) {
    Reading reading = sample_records(text, dialect, hints.skip.value_or(0));
    find_header(reading, wanted, hints.skip.has_value());
    return reading;
  };
  const Reading plain = read({delimiter});
  const bool padded = delimiter != ' ' && !plain.records.empty() && is_padded(plain.records[plain.header]);
  return padded ? read({delimiter, true}) : plain;
}

Reading likeliest_reading(std::string_view text, const LayoutHints& hints) {
  Reading best = read_with(text, hints.delimiter.value_or(hints.usual_delimiter), hints);
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    if (hints.delimiter || delimiter == hints.usual_delimiter || text.find(delimiter) == text.npos) continue;
    Reading other = read_with(text, delimiter, hints);
    if (other.score() > best.score()) best = std::move(other);
  }
  return best;
}

// Trailing columns with neither a name nor data come from a delimiter at the end of each line.
std::vector<std::string> header_names(const Reading& reading) {
  std::vector<std::string> names = reading.records[reading.header].cells;
  size_t used = 0;
  for (const Record& record : std::span(reading.records).subspan(reading.header))
    used = std::max(used, record.used);
  names.resize(std::min(used, names.size()));
  return names;
}

}  // namespace

std::string loose_name(std::string_view name) { return lowercase(trim_spaces(name)); }

std::optional<size_t> find_loosely(std::span<const std::string> names, std::string_view name) {
  if (std::ranges::count(names, name) == 1) return std::ranges::find(names, name) - names.begin();
  const std::string wanted = loose_name(name);
  if (std::ranges::count(names, wanted, loose_name) != 1) return {};
  return std::ranges::find(names, wanted, loose_name) - names.begin();
}

TextLayout find_layout(const ReadBytes& read, const LayoutHints& hints, std::string_view file) {
  Buffer<char> sample(hints.has_header ? kSampleBytes : kByteOrderMark.size());
  size_t size = read_fully(read, sample);
  TextLayout layout{.dialect = {hints.delimiter.value_or(hints.usual_delimiter)},
                    .has_header = hints.has_header};
  if (std::string_view(sample.data(), size).starts_with(kByteOrderMark))
    layout.skipped_bytes = kByteOrderMark.size();
  if (!hints.has_header) return layout;

  if (size < sample.size()) sample[size++] = '\n';
  while (size > layout.skipped_bytes && !is_line_end(sample[size - 1])) --size;
  if (size == layout.skipped_bytes) {
    fail(ErrorKind::value, "limit-exceeded", "The first line of {} is longer than {}. Is it a table?", file,
         byte_size(kSampleBytes));
  }
  const std::string_view text(sample.data() + layout.skipped_bytes, size - layout.skipped_bytes);
  const auto lines_above = [&](size_t at) { return RecordScanner(text.substr(0, at), {}).counts().lines; };

  LayoutHints settled = hints;
  // Excel's way to name the delimiter.
  const bool names_delimiter = text.size() > 5 && lowercase(text.substr(0, 4)) == "sep=" &&
                               is_line_end(text[5]) && !is_line_end(text[4]) && text[4] != '"';
  if (names_delimiter && !hints.delimiter) settled.delimiter = text[4];
  const Reading reading = likeliest_reading(text, settled);
  if (reading.records.empty()) {
    if (reading.fault) fail_malformed(reading.fault->cause, file, lines_above(reading.fault->at) + 1);
    fail(ErrorKind::value, "source-empty", "{} has no header row. Give a file that starts with column names.",
         file);
  }
  const Record& header = reading.records[reading.header];
  try {
    check_utf8(text.substr(0, header.end));
    // UTF-16 without a byte-order mark is valid UTF-8, with a NUL beside each letter.
    if (const size_t nul = text.find('\0'); nul < header.end)
      throw MalformedText{MalformedText::Cause::not_utf8, nul};
  } catch (const MalformedText& malformed) {
    fail_malformed(malformed.cause, file, lines_above(malformed.at) + 1);
  }
  layout.dialect = reading.dialect;
  layout.skipped_bytes += header.end;
  layout.skipped_records = header.number + 1;
  layout.skipped_lines = lines_above(header.end);
  layout.title_records = reading.header - (names_delimiter && !hints.skip && reading.header > 0);
  layout.names = header_names(reading);
  return layout;
}

}  // namespace condjoin
