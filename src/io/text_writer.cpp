#include "io/text_writer.hpp"

#include "arrow/read.hpp"
#include "base/parallel.hpp"
#include "io/json_cells.hpp"
#include "io/marks.hpp"

namespace condjoin {
namespace {

constexpr size_t kTaskCells = 65536;
constexpr size_t kCachedCells = 2048;

// Most cells are a few bytes long, where a call to memcpy costs more than the copy.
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
  const size_t task_rows = std::max<size_t>(256, kTaskCells / width);
  const size_t grid_rows = std::max<size_t>(16, kCachedCells / width);
  std::vector<TextBlock> blocks(ceil_div(table.rows, task_rows));
  parallel_ranges(table.rows, task_rows, [&](size_t begin, size_t end) {
    std::vector<Column> texts;
    texts.reserve(width);
    for (size_t i = 0; i < width; ++i)
      texts.push_back(as_text(i, table.columns[i].slice(begin, end - begin)));
    std::vector<std::string_view> cells(grid_rows * width);
    TextBlock block{Buffer<char>((end - begin) * width * 12)};
    for (size_t first = 0; first < end - begin; first += grid_rows) {
      const size_t rows = std::min(grid_rows, end - begin - first);
      for (size_t i = 0; i < width; ++i) read_text(texts[i], first, rows, &cells[i * rows]);
      write(CellGrid{std::span(cells).first(rows * width), rows, width}, block);
    }
    blocks[begin / task_rows] = std::move(block);
  });
  return blocks;
}

// Writes without quotes, and then counts the marks: any beyond one a cell came from inside a cell.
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
  if (find_marks({out - size, size}, delimiter, marks.data()).marks != grid.cells.size()) return false;
  block.size += size;
  return true;
}

void append_quoted(const CellGrid& grid, char delimiter, TextBlock& block) {
  std::string text;
  for (size_t row = 0; row < grid.rows; ++row) {
    for (size_t column = 0; column < grid.width; ++column) {
      append_delimited(grid.at(row, column), delimiter, text);
      text += column + 1 < grid.width ? delimiter : '\n';
    }
  }
  append_text(text, block);
}

}  // namespace

void append_delimited(std::string_view cell, char delimiter, std::string& out) {
  const auto is_mark = [&](char c) { return c == delimiter || c == '"' || c == '\n' || c == '\r'; };
  if (cell.empty() ? !cell.data() : std::ranges::none_of(cell, is_mark)) {
    out += cell;
    return;
  }
  out += '"';
  for (const char c : cell) {
    if (c == '"') out += c;
    out += c;
  }
  out += '"';
}

TextBlock delimited_header(std::span<const std::string> names, char delimiter) {
  const std::vector<std::string_view> cells(names.begin(), names.end());
  TextBlock block;
  append_quoted({cells, 1, cells.size()}, delimiter, block);
  return block;
}

std::vector<TextBlock> delimited_rows(const Table& table, char delimiter) {
  return format_rows(
      table, [](size_t, const Column& column) { return to_text_or_json(column); },
      [&](const CellGrid& grid, TextBlock& block) {
        if (!append_unquoted(grid, delimiter, block)) append_quoted(grid, delimiter, block);
      });
}

std::vector<TextBlock> json_rows(const Table& table, const std::vector<bool>& is_json) {
  std::vector<std::string> keys;
  for (const Column& column : table.columns) {
    std::string& key = keys.emplace_back(keys.empty() ? "{" : ",");
    append_json_string(column.name, key);
    key += ':';
  }
  return format_rows(
      table, [&](size_t i, const Column& column) { return is_json[i] ? column : to_json(column); },
      [&](const CellGrid& grid, TextBlock& block) {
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
