#include "io/json_lines.hpp"

#include <algorithm>
#include <exception>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/quote.hpp"
#include "io/json_objects.hpp"
#include "io/text_column_builder.hpp"

namespace condjoin {
namespace {

// Absent keys are padded with nulls, so a short line can stand for many cells. A piece gives about this many.
constexpr size_t kCellsInPiece = size_t{1} << 19;
constexpr size_t kLeastLinesInPiece = 64;
// A table over this many cells may have only so many for each member that the file really has.
constexpr size_t kCellsAlwaysAllowed = 100'000'000;
constexpr size_t kMaxCellsPerMember = 1000;

// Keys, and the position of each.
class KeyIndex {
 public:
  const std::vector<std::string>& keys() const { return keys_; }

  // `guess` is tried first: most objects list their keys in the same order.
  std::optional<size_t> find(std::string_view key, size_t guess) const {
    if (guess < keys_.size() && keys_[guess] == key) return guess;
    const auto found = positions_.find(key);
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

  size_t find_or_add(std::string_view key, size_t guess) {
    if (const auto position = find(key, guess)) return *position;
    positions_.emplace(key, keys_.size());
    keys_.emplace_back(key);
    return keys_.size() - 1;
  }

 private:
  std::vector<std::string> keys_;
  std::map<std::string, size_t, std::less<>> positions_;
};

// What some consecutive lines hold.
struct Survey {
  KeyIndex index;
  std::vector<StoredColumn> columns;
  size_t rows = 0;
  size_t members = 0;

  size_t column_of(std::string_view key, size_t guess, std::string_view file) {
    const size_t column = index.find_or_add(key, guess);
    if (column == kMaxTextColumns) {
      fail(ErrorKind::value, "limit-exceeded",
           "The objects of {} have over {} different keys. Is it a table?", file,
           with_commas(kMaxTextColumns));
    }
    if (column == columns.size()) columns.emplace_back();
    return column;
  }

  void append(const Survey& later, std::string_view file) {
    for (size_t i = 0; i < later.columns.size(); ++i) {
      const size_t column = column_of(later.index.keys()[i], i, file);
      columns[column].append(later.columns[i], rows);
    }
    rows += later.rows;
    members += later.members;
  }
};

Survey survey_piece(const JsonPiece& piece, std::string_view file) {
  Survey survey;
  std::vector<size_t> rows_end;  // one past the last row that had each key
  survey.rows = for_each_json_member(piece, file, [&](const JsonMember& member) {
    const size_t column = survey.column_of(member.key, member.place, file);
    rows_end.resize(survey.columns.size());
    if (rows_end[column] > member.row)
      throw InvalidJson{fmt::format("it has the key {} twice", quote(member.key))};
    rows_end[column] = member.row + 1;
    ++survey.members;
    if (!member.text.data()) return;
    survey.columns[column].add(member.row, member.is_string ? Stored::string : type_by_spelling(member.text));
  });
  return survey;
}

// Runs in parallel. Of several errors, the file's first is thrown, whichever thread was quicker.
void survey_pieces(std::span<const JsonPiece> pieces, std::string_view file, Survey& whole) {
  std::vector<Survey> surveys(pieces.size());
  std::vector<std::exception_ptr> errors(pieces.size());
  parallel_tasks(pieces.size(), [&](size_t i, size_t) {
    try {
      surveys[i] = survey_piece(pieces[i], file);
    } catch (const Error&) {
      errors[i] = std::current_exception();
    }
  });
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (errors[i]) std::rethrow_exception(errors[i]);
    whole.append(surveys[i], file);
  }
}

void check_sparseness(const Survey& survey, std::string_view file) {
  const size_t cells = survey.rows * survey.columns.size();
  if (cells <= std::max(kCellsAlwaysAllowed, kMaxCellsPerMember * survey.members)) return;
  fail(ErrorKind::value, "limit-exceeded",
       "The objects of {} have {} different keys, and under one in {} of the table's cells would be filled. "
       "Put the keys that vary in a nested object.",
       file, with_commas(survey.columns.size()), with_commas(kMaxCellsPerMember));
}

// Takes a second pass, if a key has both strings and other values.
void remember_mixed_strings(const std::function<ReadBytes()>& open, const std::string& file, Survey& survey) {
  std::vector<bool> is_mixed;
  is_mixed.reserve(survey.columns.size());
  for (const StoredColumn& column : survey.columns)
    is_mixed.push_back(column.has(Stored::string, 0) && column.has_values(0));
  if (std::ranges::find(is_mixed, true) == is_mixed.end()) return;
  JsonPieces file_pieces(open(), file, SIZE_MAX);
  size_t rows = 0;
  const auto remember = [&](const JsonMember& member) {
    const auto column = member.is_string ? survey.index.find(member.key, member.place) : std::nullopt;
    if (column && is_mixed[*column]) survey.columns[*column].remember_string(rows + member.row, member.text);
  };
  for (auto pieces = file_pieces.next(); !pieces.empty(); pieces = file_pieces.next()) {
    for (const JsonPiece& piece : pieces) rows += for_each_json_member(piece, file, remember);
  }
}

// A chunk for each key.
std::vector<Chunk> read_piece(const JsonPiece& piece, const KeyIndex& index, std::string_view file) {
  std::vector<TextColumnBuilder> columns(index.keys().size());
  const size_t rows = for_each_json_member(piece, file, [&](const JsonMember& member) {
    const auto position = index.find(member.key, member.place);
    if (!position || columns[*position].size() > member.row)
      throw InvalidJson{"it changed while it was read"};
    if (!member.text.data()) return;
    TextColumnBuilder& column = columns[*position];
    while (column.size() < member.row) column.add_null();
    column.text() += member.text;
    column.end_cell();
  });
  std::vector<Chunk> chunks;
  chunks.reserve(columns.size());
  for (TextColumnBuilder& column : columns) {
    while (column.size() < rows) column.add_null();
    chunks.push_back(column.finish<int32_t>());
  }
  return chunks;
}

}  // namespace

StoredCells survey_json_lines(const std::function<ReadBytes()>& open, const std::string& file) {
  JsonPieces file_pieces(open(), file, SIZE_MAX);
  Survey survey;
  for (auto pieces = file_pieces.next(); !pieces.empty(); pieces = file_pieces.next())
    survey_pieces(pieces, file, survey);
  check_sparseness(survey, file);
  remember_mixed_strings(open, file, survey);
  return {.columns = std::move(survey.columns), .keys = survey.index.keys()};
}

struct JsonLinesReader::State {
  JsonPieces pieces;
  std::string file;
  KeyIndex index;
};

JsonLinesReader::JsonLinesReader(ReadBytes read, const std::vector<std::string>& keys,
                                 const std::string& file) {
  const size_t lines = std::max(kLeastLinesInPiece, kCellsInPiece / std::max<size_t>(keys.size(), 1));
  state_ = std::make_unique<State>(State{JsonPieces(std::move(read), file, lines), file});
  for (const std::string& key : keys) state_->index.find_or_add(key, 0);
}

JsonLinesReader::~JsonLinesReader() = default;

Table JsonLinesReader::empty_table() const {
  Table table;
  for (const std::string& key : state_->index.keys())
    table.columns.push_back(make_text_column(key, make_type("u"), {}));
  return table;
}

std::optional<Table> JsonLinesReader::next() {
  const std::vector<JsonPiece> pieces = state_->pieces.next();
  if (pieces.empty()) return {};
  std::vector<std::vector<Chunk>> chunks_of_piece(pieces.size());
  parallel_tasks(pieces.size(), [&](size_t i, size_t) {
    chunks_of_piece[i] = read_piece(pieces[i], state_->index, state_->file);
  });
  const TypePtr type = make_type("u");
  Table table;
  for (const std::string& key : state_->index.keys()) {
    std::vector<Chunk> chunks;
    chunks.reserve(pieces.size());
    for (std::vector<Chunk>& of_piece : chunks_of_piece)
      chunks.push_back(std::move(of_piece[table.columns.size()]));
    table.rows = table.columns.emplace_back(key, type, std::move(chunks)).size();
  }
  return table;
}

}  // namespace condjoin
