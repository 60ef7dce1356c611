#include "io/delimited_reader.hpp"

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

// With the usual size of a piece a block has 1 MiB, so its cells stay in the cache from one step to the next.
// It does not follow the threads, because the batches decide how float sums round.
constexpr size_t kPiecesInBlock = 8;
// Each piece costs a chunk for each column, so the pieces of a wide table are made larger.
constexpr size_t kColumnsPerPieceGrowth = 64;
constexpr size_t kMostPieceGrowth = 8;
// Short rows are padded, so a few bytes can stand for many cells. A piece yields at most this many at a time.
constexpr size_t kMostCells = size_t{1} << 19;
// No real view looks like this. It stands for null until the validity bitmap is built.
constexpr StringView kNullMarker{.offset = 1};

// kInlineMasks[size] keeps the first `size` of a view's twelve inline bytes, as three little-endian words.
constexpr auto kInlineMasks = [] {
  std::array<std::array<uint32_t, 4>, StringView::kInlineBytes + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size) {
    for (size_t byte = 0; byte < size; ++byte) masks[size][byte / 4] |= 0xffU << (byte % 4 * 8);
  }
  return masks;
}();

Table table_of(std::span<const std::string> names, std::span<const uint8_t> is_wanted,
               std::vector<std::vector<Chunk>> chunks, size_t rows) {
  const TypePtr view_type = make_type("vu"), null_type = make_type("n");
  Table table{.rows = rows};
  for (size_t i = 0; i < names.size(); ++i)
    table.columns.emplace_back(names[i], is_wanted[i] ? view_type : null_type, std::move(chunks[i]));
  return table;
}

}  // namespace

// Whole records of one block, split by one thread.
class DelimitedReader::Piece {
 public:
  Piece(std::shared_ptr<const Buffer<char>> block, std::string_view text)
      : text(text), block_(std::move(block)) {}

  // Sets `chunks` and `rows` from the next records, or `fault`.
  void split(const TextLayout& layout, std::span<const uint8_t> is_wanted) {
    if (ready) return;
    ready = true;
    try {
      if (!scanner) {
        scanner = std::make_shared<RecordScanner>(text, layout.dialect);
        if (!scanner->counts().is_ascii) check_utf8(text);
      }
      split_rows(layout, is_wanted);
    } catch (const MalformedText& malformed) {
      fault = malformed;
    }
  }

  const std::string_view text;
  std::shared_ptr<RecordScanner> scanner;
  bool ready = false;  // `chunks` or `fault` is set, and the reader has not taken it yet
  std::vector<Chunk> chunks;
  size_t rows = 0;
  LineCounts counts;
  size_t first_padded_at = 0;  // in `text`
  bool ends_table = false;
  std::optional<MalformedText> fault;

 private:
  // Owns all that the chunks of one batch point into.
  struct Cells {
    Buffer<StringView> views;
    std::array<int64_t, 2> data_sizes;
    std::shared_ptr<const void> block, scanner;
  };

  // A short cell is loaded as twelve bytes and masked, which the padding of a Buffer makes safe.
  StringView view_of(std::string_view cell) const {
    const auto size = static_cast<uint32_t>(cell.size());
    const auto word = [&](size_t i) { return load_at<uint32_t>(cell.data(), i); };
    if (size <= StringView::kInlineBytes) {
      const auto& mask = kInlineMasks[size];
      return {size, word(0) & mask[0], word(1) & mask[1], word(2) & mask[2]};
    }
    // A longer one points into data buffer 0, the text, or 1, the cells that had doubled quotes.
    const bool in_text = std::less_equal()(text.begin(), cell.data()) && std::less()(cell.data(), text.end());
    const char* base = in_text ? text.data() : scanner->unescaped().data();
    return {size, word(0), !in_text, static_cast<uint32_t>(cell.data() - base)};
  }

  // The views of a column lie together: that of `row` and `column` is at column * capacity + row.
  void split_rows(const TextLayout& layout, std::span<const uint8_t> is_wanted) {
    const size_t width = layout.names.size();
    // An odd capacity keeps the columns from falling into the same cache sets.
    const size_t capacity = std::min(scanner->counts().lines, kMostCells / std::max<size_t>(width, 1)) | 1;
    const bool has_comments = layout.has_comments, has_row_names = layout.has_row_names;
    Buffer<StringView> views(capacity * width);
    std::vector<uint8_t> has_nulls(width);
    RecordScanner& records = *scanner;
    size_t row = 0;
    while (row < capacity && !records.done()) {
      const size_t start = records.position();
      if (has_comments && is_comment(text.substr(start))) [[unlikely]] {
        // In GFF3, sequences follow the table.
        ends_table = text.substr(start).starts_with("##FASTA");
        if (ends_table) break;
        records.next([](size_t, std::string_view) {});
        ++counts.comments;
        continue;
      }
      StringView* first = views.data() + row;
      size_t filled = 0;
      const size_t cells = records.next([&](size_t column, std::string_view cell) {
        if (column >= width) [[unlikely]] {
          if (trim_spaces(cell).empty()) return;
          if (layout.has_header) throw MalformedText{MalformedText::Cause::long_row, start};
          counts.widest_filled_row = std::max(counts.widest_filled_row, column + 1);
        } else if (cell.data()) {
          if (is_wanted[column]) first[column * capacity] = view_of(cell);
          ++filled;
        } else {
          first[column * capacity] = kNullMarker;
          has_nulls[column] = true;
        }
      });
      counts.widest_row = std::max(counts.widest_row, cells);
      if (filled < width || cells != width || has_row_names) [[unlikely]] {
        if (!keeps_odd_row(layout, start, cells, filled)) continue;
        for (size_t column = cells; column < width; ++column) {
          first[column * capacity] = kNullMarker;
          has_nulls[column] = true;
        }
      }
      ++row;
    }
    rows = row;
    make_chunks(std::move(views), capacity, is_wanted, has_nulls);
  }

  // Judges and counts the record from `start`, which was just split. `filled` of its cells are not null.
  bool keeps_odd_row(const TextLayout& layout, size_t start, size_t cells, size_t filled) {
    const size_t width = layout.names.size();
    if (layout.drops_blank_rows &&
        (filled == 0 || (width > 1 && is_blank(start, scanner->position(), cells)))) {
      ++counts.blank;
      return false;
    }
    if (layout.has_row_names && (cells != width || text[start] != '"'))
      throw MalformedText{MalformedText::Cause::long_row, start};
    if (cells < width && layout.has_header && counts.padded++ == 0) first_padded_at = start;
    return true;
  }

  // A line of spaces, or of DOS's end-of-file mark.
  bool is_blank(size_t start, size_t end, size_t cells) const {
    return cells == 1 &&
           text.substr(start, end - start).find_first_not_of(" \t\r\n\x1a") == std::string_view::npos;
  }

  void make_chunks(Buffer<StringView> all_views, size_t capacity, std::span<const uint8_t> is_wanted,
                   std::span<const uint8_t> has_nulls) {
    const Buffer<char>& unescaped = scanner->unescaped();
    const auto cells = std::make_shared<Cells>(Cells{std::move(all_views),
                                                     {std::ssize(text), std::ssize(unescaped)},
                                                     block_,
                                                     unescaped.empty() ? nullptr : scanner});
    chunks.assign(has_nulls.size(), {.length = rows, .owners = {cells}});
    for (size_t column = 0; column < chunks.size(); ++column) {
      if (!is_wanted[column]) continue;
      StringView* views = &cells->views[column * capacity];
      // Whether a cell is not null. It also turns kNullMarker into an empty view, as Arrow requires.
      const auto is_valid = [&](size_t i) {
        return views[i].size > 0 || std::exchange(views[i].offset, 0) != kNullMarker.offset;
      };
      Chunk& chunk = chunks[column];
      chunk.adopt(has_nulls[column] ? make_bitmap(rows, is_valid) : Buffer<uint64_t>());
      chunk.buffers.insert(chunk.buffers.end(), {views, text.data()});
      if (!unescaped.empty()) chunk.buffers.push_back(unescaped.data());
      chunk.buffers.push_back(cells->data_sizes.data());
    }
  }

  std::shared_ptr<const Buffer<char>> block_;
};

bool is_comment(std::string_view line) {
  return line.starts_with('#') || line.starts_with("track ") || line.starts_with("browser ");
}

size_t read_fully(const ReadBytes& read, std::span<char> into) {
  size_t size = 0;
  while (size < into.size()) {
    const size_t count = read(into.subspan(size));
    if (count == 0) break;
    size += count;
  }
  return size;
}

void fail_malformed(MalformedText::Cause cause, const FileLabel& file, size_t line) {
  if (cause == MalformedText::Cause::not_utf8) {
    fail(ErrorKind::value, "text-encoding",
         "Line {} of {} is not UTF-8 text. If it is in another encoding, such as cp1252 or utf-16, name that "
         "with {}. If it is compressed, set {} to gzip or zstd. If it is no text file, set {}.",
         line, file.name, file.option("encoding"), file.option("compression"), file.option("kind"));
  }
  if (cause == MalformedText::Cause::open_quote) {
    fail(ErrorKind::value, "text-quote-unclosed",
         "A cell on line {} of {} starts with a quote that is not closed at the end of a cell. Close it, "
         "write a quote inside a quoted cell twice, or check {}. If the file never quotes cells, set {} to "
         "none.",
         line, file.name, file.option("delimiter"), file.option("quote"));
  }
  if (cause == MalformedText::Cause::quote_spans_rows) {
    fail(ErrorKind::value, "text-quote-ambiguous",
         "A quote on line {} of {} is closed only after a tab and a line break, so it may swallow rows. Set "
         "{} to none if quotes are part of the cells, or to double if they enclose cells.",
         line, file.name, file.option("quote"));
  }
  fail(ErrorKind::value, "text-row-too-long",
       "Line {} of {} has more cells than the header. Quote cells that hold the delimiter, or set {} or the "
       "number of rows above the header, {}.",
       line, file.name, file.option("delimiter"), file.option("skip"));
}

DelimitedReader::DelimitedReader(ReadBytes read, TextLayout layout, FileLabel file, size_t piece_bytes)
    : read_(std::move(read)),
      layout_(std::move(layout)),
      file_(std::move(file)),
      piece_bytes_(piece_bytes *
                   std::clamp<size_t>(layout_.names.size() / kColumnsPerPieceGrowth, 1, kMostPieceGrowth)),
      is_wanted_(layout_.names.size(), true),
      lines_before_(layout_.skipped_lines) {
  std::vector<char> skipped(layout_.skipped_bytes);
  read_fully(read_, skipped);
}

DelimitedReader::~DelimitedReader() = default;

Table DelimitedReader::empty_table() const {
  Table table;
  for (const std::string& name : layout_.names)
    table.columns.push_back(make_text_column(name, make_type("U"), {}));
  return table;
}

// A block starts with the unfinished record of the one before. While a record does not fit, each block is
// twice as large as the last, so the time stays linear.
void DelimitedReader::read_block() {
  if (unsplit_.size() > kMaxRowBytes) {
    fail(ErrorKind::value, "limit-exceeded",
         "The row at or after line {} of {} is longer than {}. Look for a quote that is never closed.",
         lines_before_ + 1, file_.name, byte_size(kMaxRowBytes));
  }
  const size_t capacity = std::max(kPiecesInBlock * piece_bytes_, 2 * unsplit_.size());
  auto block = std::make_shared<Buffer<char>>(capacity);
  std::ranges::copy(unsplit_, block->data());
  size_t size = unsplit_.size() + read_fully(read_, {block->data() + unsplit_.size(), block->end()});
  exhausted_ = size < capacity;
  if (exhausted_ && size > 0 && !is_line_end((*block)[size - 1])) (*block)[size++] = '\n';
  const std::string_view text(block->data(), size);
  std::vector<size_t> ends = find_record_ends(text, layout_.dialect, piece_bytes_);
  if (exhausted_ && size > 0) ends.push_back(size);
  size_t start = 0;
  for (const size_t end : ends) {
    pieces_.push_back(std::make_unique<Piece>(block, text.substr(start, end - start)));
    start = end;
  }
  unsplit_ = text.substr(start);
  block_ = std::move(block);
}

size_t DelimitedReader::line_at(const Piece& piece, size_t position) const {
  const RecordScanner above(piece.text.substr(0, position), layout_.dialect);
  return lines_before_ + above.counts().lines + 1;
}

void DelimitedReader::count_lines_of(Piece& piece) {
  const LineCounts more = std::exchange(piece.counts, {});
  if (counts_.padded == 0 && more.padded > 0)
    counts_.first_padded_line = line_at(piece, piece.first_padded_at);
  counts_.padded += more.padded;
  counts_.blank += more.blank;
  counts_.comments += more.comments;
  counts_.widest_row = std::max(counts_.widest_row, more.widest_row);
  counts_.widest_filled_row = std::max(counts_.widest_filled_row, more.widest_filled_row);
}

void DelimitedReader::read_only(const std::vector<bool>& wanted) {
  is_wanted_.assign(wanted.begin(), wanted.end());
}

std::optional<Table> DelimitedReader::next() {
  while (pieces_.empty() && !exhausted_) read_block();
  if (pieces_.empty()) return {};
  parallel_tasks(pieces_.size(), [&](size_t i, size_t) { pieces_[i]->split(layout_, is_wanted_); });
  std::vector<std::vector<Chunk>> chunks(layout_.names.size());
  size_t rows = 0;
  for (; !pieces_.empty(); pieces_.pop_front()) {
    Piece& piece = *pieces_.front();
    if (piece.fault) fail_malformed(piece.fault->cause, file_, line_at(piece, piece.fault->at));
    for (size_t i = 0; i < chunks.size(); ++i) chunks[i].push_back(std::move(piece.chunks[i]));
    rows += piece.rows;
    count_lines_of(piece);
    if (piece.ends_table) {
      exhausted_ = true;
      pieces_.clear();
      break;
    }
    // A piece with too many cells for one batch goes on in the next.
    piece.ready = false;
    if (!piece.scanner->done()) break;
    lines_before_ += piece.scanner->counts().lines;
  }
  return table_of(layout_.names, is_wanted_, std::move(chunks), rows);
}

}  // namespace condjoin
