#include "io/text_writer.hpp"

#include "arrow/read.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/quote.hpp"
#include "io/marks.hpp"
#include "io/record_scanner.hpp"
#include "io/written_form.hpp"

namespace condjoin {
namespace {

// A task is the cells that one thread formats. It turns them from columns into rows a grid at a time, and a
// grid is small enough to stay in the cache.
constexpr size_t kTaskCells = 65536;
constexpr size_t kLeastTaskRows = 256;
constexpr size_t kGridCells = 2048;
constexpr size_t kLeastGridRows = 16;
// A block starts with this much room for each cell, and grows if it must.
constexpr size_t kUsualCellBytes = 12;

// Most cells are a few bytes long, where a call to memcpy costs more than the copy. So two moves of a
// fixed size, which may overlap, cover the cell from both ends.
char* copy_cell(std::string_view cell, char* out) {
  const size_t size = cell.size();
  const auto copy_ends = [&]<size_t kBytes>() {
    std::memcpy(out, cell.data(), kBytes);
    std::memcpy(out + size - kBytes, cell.data() + size - kBytes, kBytes);
  };
  if (size > 16) {
    std::memcpy(out, cell.data(), size);
  } else if (size >= 8) {
    copy_ends.operator()<8>();
  } else if (size >= 4) {
    copy_ends.operator()<4>();
  } else if (size > 0) {
    out[0] = cell[0];
    out[size / 2] = cell[size / 2];
    out[size - 1] = cell[size - 1];
  }
  return out + size;
}

void append_text(std::string_view text, TextBlock& block) {
  block.bytes.grow(block.size + text.size(), block.size);
  block.size = std::ranges::copy(text, block.bytes.data() + block.size).out - block.bytes.data();
}

// A few rows of cells, column after column.
struct CellGrid {
  std::span<const std::string_view> cells;
  size_t rows;
  size_t width;
  std::string_view at(size_t row, size_t column) const { return cells[column * rows + row]; }
};

// Turns each column of each range of rows into text by as_text(position, column), and has
// write(grid, block) append the rows a few at a time.
template <class AsText, class Write>
std::vector<TextBlock> format_rows(const Table& table, const AsText& as_text, const Write& write) {
  const size_t width = table.columns.size();
  if (width == 0) return {};
  const size_t task_rows = std::max<size_t>(kLeastTaskRows, kTaskCells / width);
  const size_t grid_rows = std::max<size_t>(kLeastGridRows, kGridCells / width);
  std::vector<TextBlock> blocks(ceil_div(table.rows, task_rows));
  parallel_ranges(table.rows, task_rows, [&](size_t begin, size_t end) {
    std::vector<Column> texts;
    texts.reserve(width);
    for (size_t i = 0; i < width; ++i)
      texts.push_back(as_text(i, table.columns[i].slice(begin, end - begin)));
    std::vector<std::string_view> cells(grid_rows * width);
    TextBlock block{Buffer<char>((end - begin) * width * kUsualCellBytes)};
    for (size_t first = 0; first < end - begin; first += grid_rows) {
      const size_t rows = std::min(grid_rows, end - begin - first);
      for (size_t i = 0; i < width; ++i) read_text(texts[i], first, rows, &cells[i * rows]);
      write(CellGrid{std::span(cells).first(rows * width), rows, width}, block);
    }
    blocks[begin / task_rows] = std::move(block);
  });
  return blocks;
}

// Writes without quotes, and then counts the delimiters, quotes and line ends. Each cell adds one, so any
// more came from inside a cell. Returns false, with nothing appended, if some cell may need quotes.
bool append_unquoted(const CellGrid grid, char delimiter, TextBlock& block) {
  size_t size = grid.cells.size();
  bool has_empty_string = false;
  for (const std::string_view cell : grid.cells) {
    size += cell.size();
    has_empty_string |= cell.empty() && cell.data();
  }
  if (has_empty_string) return false;
  block.bytes.grow(block.size + size, block.size);
  char* out = block.bytes.data() + block.size;
  for (size_t row = 0; row < grid.rows; ++row) {
    for (size_t column = 0; column < grid.width; ++column) {
      out = copy_cell(grid.at(row, column), out);
      *out++ = delimiter;
    }
    out[-1] = '\n';
  }
  Buffer<uint64_t> marks(size / 64 + 1);
  if (find_marks({out - size, size}, delimiter, true, marks.data()).marks != grid.cells.size()) return false;
  block.size += size;
  return true;
}

char delimiter_of(TextStyle style) { return style == TextStyle::csv ? ',' : '\t'; }

bool has_separator(std::string_view cell, char delimiter) {
  return std::ranges::any_of(cell, [&](char c) { return c == delimiter || is_line_end(c); });
}

bool needs_quotes(std::string_view cell, TextStyle style) {
  const bool is_empty_string = cell.empty() && cell.data();
  switch (style) {
    case TextStyle::csv:
      return is_empty_string || has_separator(cell, ',') || cell.find('"') != std::string_view::npos;
    case TextStyle::tsv:
      return is_empty_string || has_separator(cell, '\t') || cell.starts_with('"');
    case TextStyle::unquoted_tsv:
      if (!has_separator(cell, '\t')) return false;
      fail(ErrorKind::value, "output-unwritable",
           "The cell {} has a tab or a line break, which BED, GTF and VCF cannot hold. Write CSV.",
           quote(cell));
  }
  return false;
}

void append_cell(std::string_view cell, TextStyle style, std::string& out) {
  if (needs_quotes(cell, style)) {
    append_quoted(cell, '"', out);
  } else {
    out += cell;
  }
}

void append_with_quotes(const CellGrid& grid, TextStyle style, TextBlock& block) {
  std::string text;
  for (size_t row = 0; row < grid.rows; ++row) {
    for (size_t column = 0; column < grid.width; ++column) {
      append_cell(grid.at(row, column), style, text);
      text += column + 1 < grid.width ? delimiter_of(style) : '\n';
    }
  }
  append_text(text, block);
}

}  // namespace

TextBlock text_block(std::string_view text) {
  TextBlock block;
  append_text(text, block);
  return block;
}

void append_csv_cell(std::string_view cell, std::string& out) { append_cell(cell, TextStyle::csv, out); }

TextBlock delimited_header(std::span<const std::string> names, TextStyle style) {
  const std::vector<std::string_view> cells(names.begin(), names.end());
  TextBlock block;
  append_with_quotes({cells, 1, cells.size()}, style, block);
  return block;
}

std::vector<TextBlock> delimited_rows(const Table& table, TextStyle style) {
  return format_rows(
      table, [](size_t, const Column& column) { return written_text(column); },
      [&](const CellGrid& grid, TextBlock& block) {
        if (!append_unquoted(grid, delimiter_of(style), block)) append_with_quotes(grid, style, block);
      });
}

std::vector<TextBlock> json_rows(const Table& table,
                                 const std::function<Column(size_t, const Column&)>& to_json) {
  std::vector<std::string> keys;
  for (const Column& column : table.columns) {
    std::string& key = keys.emplace_back(keys.empty() ? "{" : ",");
    append_json_string(column.name, key);
    key += ':';
  }
  return format_rows(table, to_json, [&](const CellGrid& grid, TextBlock& block) {
    std::string text;
    for (size_t row = 0; row < grid.rows; ++row) {
      for (size_t column = 0; column < grid.width; ++column) {
        const std::string_view cell = grid.at(row, column);
        text.append(keys[column]).append(cell.data() ? cell : "null");
      }
      text += "}\n";
    }
    append_text(text, block);
  });
}

}  // namespace condjoin
