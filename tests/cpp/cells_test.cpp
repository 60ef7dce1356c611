#include <gtest/gtest.h>

#include <random>

#include "arrow/read.hpp"
#include "condjoin/error.hpp"
#include "fuzz_text.hpp"
#include "io/cell_spelling.hpp"
#include "io/layout.hpp"
#include "io/lossless_type.hpp"
#include "io/parse_cells.hpp"
#include "io/text_writer.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

using Cell = std::optional<std::string>;
using Rows = std::vector<std::vector<Cell>>;

const FileLabel kFile("text");

ReadBytes reader_of(std::string_view text) {
  return [text](std::span<char> into) mutable {
    const size_t size = text.copy(into.data(), std::min<size_t>(into.size(), 50));
    text.remove_prefix(size);
    return size;
  };
}

void append_rows(const Table& table, Rows& rows) {
  for (size_t row = 0; row < table.rows; ++row) {
    rows.emplace_back();
    for (const Column& column : table.columns) {
      std::string_view cell;
      read_text(column, row, 1, &cell);
      rows.back().push_back(cell.data() ? Cell(cell) : std::nullopt);
    }
  }
}

// Splits one character at a time. Nothing if a quote is left open.
std::optional<Rows> split_slowly(std::string text, size_t width) {
  if (!text.empty() && !is_line_end(text.back())) text += '\n';
  Rows rows;
  std::vector<Cell> row;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t start = at;
    std::string inside;
    if (text[at] == '"') {
      for (++at; at < text.size() && (text[at] != '"' || text[++at] == '"'); ++at) inside += text[at];
      if (at == text.size()) return {};
    }
    const size_t after_quotes = at;
    at = text.find_first_of(",\r\n", at);
    const bool is_quoted = after_quotes > start && text.find_first_not_of(' ', after_quotes) == at;
    if (!is_quoted && inside.find_first_of(",\r\n") != std::string::npos) return {};
    row.push_back(is_quoted ? inside : at > start ? Cell(text.substr(start, at - start)) : std::nullopt);
    if (text[at] == ',') continue;
    at += text.compare(at, 2, "\r\n") == 0;
    row.resize(width);
    rows.push_back(std::exchange(row, {}));
  }
  return rows;
}

std::optional<Rows> split(std::string_view text, size_t width, size_t piece_bytes,
                          std::string* written = nullptr) {
  DelimitedReader reader(reader_of(text), {.names = std::vector<std::string>(width)}, kFile, piece_bytes);
  Rows rows;
  try {
    while (const auto batch = reader.next()) {
      append_rows(*batch, rows);
      if (!written) continue;
      for (const TextBlock& block : delimited_rows(*batch, TextStyle::csv)) *written += block.text();
    }
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), "text-quote-unclosed");
    return {};
  }
  return rows;
}

TEST(DelimitedText, SplitsAsASlowReaderDoesAndSurvivesWriting) {
  std::mt19937_64 random(1);
  for (size_t round = 0; round < fuzz_rounds(3000); ++round) {
    const std::string text = random_text(random, 60,
                                         {",", ",", ",", "\n", "\n", "\r\n", "\r", "a", " ", "\"", "\"\"",
                                          ",\"x,\n\"\"y\",", "a cell of some length", "\u00e9"});
    const size_t width = 1 + random() % 4;
    std::string written;
    const auto rows = split(text, width, 1 + random() % 20, &written);
    ASSERT_EQ(rows, split_slowly(text, width)) << text;
    if (!rows) continue;
    ASSERT_EQ(split(written, width, 100), rows) << text;
  }
}

TEST(DelimitedText, PadsManyShortRowsAFewAtATime) {
  const std::string text(3000, '\n');
  DelimitedReader reader(reader_of(text), {.names = std::vector<std::string>(1000)}, kFile);
  size_t rows = 0;
  while (const auto batch = reader.next()) {
    EXPECT_LT(batch->rows, 1000);
    rows += batch->rows;
  }
  EXPECT_EQ(rows, 3000);
}

TEST(DelimitedText, AnyBytesGiveATableOrACodedError) {
  std::mt19937_64 random(2);
  size_t tables = 0;
  for (size_t round = 0; round < fuzz_rounds(1000); ++round) {
    const std::string text = random_text(random, 30,
                                         {",", ", ", ";", "\t", "\n", "\n", "\r", "\"", "id", "x", "1", " ",
                                          "sep=", "\xef\xbb\xbf"}) +
                             random_text(random, 1, {"\xff", std::string_view("\0", 1)});
    try {
      const TextLayout layout = find_layout([&] { return reader_of(text); }, {.has_header = true}, kFile);
      DelimitedReader reader(reader_of(text), layout, kFile, 1 + random() % 20);
      Rows rows;
      while (const auto batch = reader.next()) append_rows(*batch, rows);
      ASSERT_FALSE(layout.names.empty()) << text;
      ++tables;
    } catch (const Error& error) {
      ASSERT_TRUE(error.code().starts_with("text-") || error.code() == "source-empty") << text;
    }
  }
  EXPECT_GT(tables, 50);
}

std::string plain(std::string_view cell, DecimalMark mark = DecimalMark::point) {
  const std::optional<Amount> amount = Amount::read(cell, mark);
  return amount ? std::string(amount->text()) : "none";
}

TEST(Spelling, Amounts) {
  for (const char* cell :
       {"\u22121,234.50", "-$1,234.50", "$-1234.50", "(1,234.50)", " $ (1,234.50) ", "($1,234.50)",
        "1,234.50-", "-1'234.50 CHF", "USD -1 234.50", "-US$1234.50", "Rs. -1,234.50"}) {
    EXPECT_EQ(plain(cell), "-1234.50") << cell;
  }
  for (const char* cell :
       {"11.600,00 €", "€11600,00", "11\u202f600,00\u00a0€", "11.600,00 kr.", "+11 600,00 zł"})
    EXPECT_EQ(plain(cell, DecimalMark::comma), "11600.00") << cell;
  for (const char* cell : {" -   ", " $-   ", "$ -", "- €"}) EXPECT_EQ(plain(cell), "0") << cell;
  EXPECT_EQ(plain("3,00,001"), "300001");
  EXPECT_EQ(plain("59 %"), "59e-2");
  EXPECT_EQ(plain("40,-", DecimalMark::comma), "40.");
  EXPECT_EQ(plain("1 234,5E+3", DecimalMark::comma), "1234.5E+3");
  for (const char* cell :
       {"",          "-",     " - ",          "-   ",  ".",  "$",    "1,23", "0,123", "1234,567",
        "1,234 567", "1e",    "0x10",         "1.2.3", "e5", "(-5)", "--5",  "$5%",   "$5€",
        "CAD001",    "12 kg", "1,234,56,789", "(5",    "inf"}) {
    EXPECT_EQ(plain(cell), "none") << cell;
  }
}

TEST(Spelling, ScalingIsExactOrGivesNothing) {
  const auto scaled = [](std::string_view text, int scale) {
    const std::optional<Int128> value = NumberText::read(text).value_or(NumberText{}).scaled(scale);
    return value ? fmt::to_string(*value) : "none";
  };
  EXPECT_EQ(scaled("-19.990", 2), "-1999");
  EXPECT_EQ(scaled("1200e-2", 0), "12");
  EXPECT_EQ(scaled("0.0e999", 2), "0");
  EXPECT_EQ(scaled(std::string(38, '9'), 0), std::string(38, '9'));
  EXPECT_EQ(scaled("1e38", 0), "none");
  EXPECT_EQ(scaled("0.001", 2), "none");
}

TEST(Spelling, Moments) {
  const auto seconds = [](std::string_view cell) -> int64_t {
    const std::optional<WrittenMoment> written = WrittenMoment::read(cell);
    const auto moment = written ? written->resolve(DayOrder::month_first, 1930) : std::nullopt;
    return moment ? moment->seconds() : -1;
  };
  for (const char* cell : {"1970-02-01",
                           "1970/2/1",
                           "1970.02.01",
                           "2/1/70",
                           "02.01.1970",
                           "2-1-70",
                           "1 Feb 1970",
                           "Feb. 1, 1970",
                           "1-FEB-70",
                           "01FEB1970",
                           "01FEB70:00:00:00",
                           "Feb-1970",
                           "February 1970",
                           "02/1970",
                           "19700201",
                           "19700201T000000Z",
                           "Sunday, February 1st, 1970",
                           "Sun, 01 Feb 1970 00:00:00 GMT",
                           "01/Feb/1970:01:00:00 +0100",
                           "2/1/1970 12:00 AM",
                           "1970-02-01T05:30:00+0530",
                           "1970-01-31 19:00 -05",
                           "1970-01-31 24:00"}) {
    EXPECT_EQ(seconds(cell), 31 * 86400) << cell;
  }
  for (const char* cell : {"1970-02-29", "1.2.3", "1/2-1970", "SEPT2", "1970-01-01 24:01", "1970-13", "10/24",
                           "1.1970", "Jan 31 10:00:05", "31.01. 10:00:05"})
    EXPECT_EQ(seconds(cell), -1) << cell;
}

TEST(Spelling, Durations) {
  const auto milliseconds = [](std::string_view cell) -> int64_t {
    const std::optional<Duration> duration = read_duration(cell);
    if (!duration) return -1;
    const int64_t size = duration->length.whole * 1000 + duration->length.nanoseconds() / 1'000'000;
    return duration->negative ? -size : size;
  };
  for (const char* cell : {"28:00", "28:00:00.0", "1 day, 4:00:00", "1 days 04:00:00", "P1DT4H", "PT100800S"})
    EXPECT_EQ(milliseconds(cell), 28 * 3'600'000) << cell;
  EXPECT_EQ(milliseconds("-PT1.5S"), -1500);
  for (const char* cell : {"1:60", "1:5", "P", "P1M", "-1 days +23:00:00"})
    EXPECT_EQ(milliseconds(cell), -1) << cell;
}

TEST(Spelling, AddressesShareOneOrder) {
  const auto bits = [](std::string_view cell) { return Address::read(cell).value_or(Address{}).bits; };
  EXPECT_TRUE(bits("10.0.0.7") == bits("::ffff:a00:7"));
  EXPECT_TRUE(bits("::1") == 1 && bits("9.0.0.0") < bits("10.0.0.0") &&
              bits("10.0.0.0") < bits("2001:db8::1"));
  EXPECT_FALSE(Address::read("10.0.0.256"));
}

TEST(Spelling, ACellParsesAsItsProfileSaysAndALosslessTypeGivesItBack) {
  std::mt19937_64 random(3);
  size_t typed = 0;
  for (size_t round = 0; round < fuzz_rounds(20000); ++round) {
    const std::string text =
        random_text(random, 5, {"0",    "1",   "12",         "999",    "2024", "99999999999999999",
                                "-",    "-",   ".",          ",",      "/",    ":",
                                " ",    "e",   "+",          "Z",      "Jan",  "pm",
                                "true", "inf", "2024-01-15", " 10:30", "$",    "%",
                                "(",    ")"});
    SCOPED_TRACE(text);
    const std::string_view cell = text;
    const Column column = make_text_column("", make_type("u"), {&cell, 1});
    ColumnProfile profile;
    profile.add(column);
    if (profile.kind() == CellKind::number || profile.kind() == CellKind::moment) {
      const FileSpelling file{.file = kFile,
                              .first_year = kUsualFirstYear,
                              .marks_elsewhere = [] { return Evidence{.only = {"1.5"}}; },
                              .orders_elsewhere = [] { return Evidence{.only = {"13/1/2024"}}; }};
      const CellType wanted = profile.kind() == CellKind::number ? CellType::number : CellType::moment;
      const CellFormat format = choose_format(wanted, profile, file, "");
      ASSERT_TRUE(format.type->tick_ns == 1 || !parse_cells(column, format).may_have_nulls()) << text;
    }
    LosslessType lossless;
    lossless.add(column);
    if (!lossless.type()) continue;
    Rows rows;
    append_rows({{to_text(parse_cells(column, {lossless.type()}))}, 1}, rows);
    ASSERT_EQ(rows[0][0], text);
    ++typed;
  }
  EXPECT_GT(typed, 500);
}

}  // namespace
}  // namespace condjoin
