#include <gtest/gtest.h>

#include <random>

#include "arrow/read.hpp"
#include "condjoin/error.hpp"
#include "fuzz_text.hpp"
#include "io/layout.hpp"
#include "io/parse_cells.hpp"
#include "io/text_writer.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

using Cell = std::optional<std::string>;
using Rows = std::vector<std::vector<Cell>>;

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
  DelimitedReader reader(reader_of(text), {.names = std::vector<std::string>(width)}, "text", piece_bytes);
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
  DelimitedReader reader(reader_of(text), {.names = std::vector<std::string>(1000)}, "text");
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
      const TextLayout layout = find_layout(reader_of(text), {.has_header = true, .names = {"id"}}, "text");
      DelimitedReader reader(reader_of(text), layout, "text", 1 + random() % 20);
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

TEST(Spelling, Numbers) {
  const auto read = [](std::string_view cell, DecimalMark mark = DecimalMark::point) {
    const auto number = Number::read(cell, mark);
    return number ? std::string(number->text()) : "none";
  };
  EXPECT_EQ(read(" +007 "), "7");
  EXPECT_EQ(read("\u22121,234,567.50"), "-1234567.50");
  EXPECT_EQ(read("1 234,5E+3", DecimalMark::comma), "1234.5e3");
  for (const char* cell :
       {"", "-", ".", "1,23", "0,123", "1234,567", "1,234 567", "1e", "0x10", "1.2.3", "e5"}) {
    EXPECT_EQ(read(cell), "none") << cell;
  }
  EXPECT_EQ(Number::read("1e-400", DecimalMark::point).value_or(Number()).to_double(), 0);
  EXPECT_EQ(Number::read("-1e400", DecimalMark::point).value_or(Number()).to_double(), -HUGE_VAL);
}

TEST(Spelling, Moments) {
  const auto seconds = [](std::string_view cell) {
    return read_moment(cell, DayOrder::month_first).value_or(CellMoment{-1}).seconds;
  };
  for (const char* cell :
       {"1970-02-01", "1970/2/1", "2/1/70", "01.02.1970", "1 Feb 1970", "Feb. 1, 1970", "1-FEB-70",
        "2/1/1970 12:00 AM", "1970-02-01T05:30:00+0530", "1970-01-31 19:00 -05"}) {
    EXPECT_EQ(seconds(cell), 31 * 86400) << cell;
  }
  for (const char* cell :
       {"1970-02-29", "1.2.3", "1.2.24", "10-11-12", "1/2-1970", "SEPT2", "1970-01-01 24:01", "1970-01"}) {
    EXPECT_EQ(seconds(cell), -1) << cell;
  }
}

TEST(Spelling, ACellParsesAsItsProfileSaysAndALosslessTypeGivesItBack) {
  std::mt19937_64 random(3);
  size_t typed = 0;
  for (size_t round = 0; round < fuzz_rounds(20000); ++round) {
    const std::string text =
        random_text(random, 5, {"0",    "1",   "12",         "999",   "2024", "99999999999999999",
                                "-",    "-",   ".",          ",",     "/",    ":",
                                " ",    "e",   "+",          "Z",     "Jan",  "pm",
                                "true", "inf", "2024-01-15", " 10:30"});
    SCOPED_TRACE(text);
    const std::string_view cell = text;
    const Column column = make_text_column("", make_type("u"), {&cell, 1});
    ColumnProfile profile;
    profile.add(column);
    if (profile.kind() == CellKind::number || profile.kind() == CellKind::moment) {
      const FileSpelling file{.marks = {.only = {"1.5"}}, .orders = {.only = {"13/1/2024"}}};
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
