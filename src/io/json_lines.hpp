// Reads JSON lines, one object a line, as text columns. simdjson does the parsing.
//
// A string gives its characters, a number keeps its spelling, and an array or object gives its JSON.
// Python's NaN is null, and its Infinity is that word.
#pragma once

#include <memory>
#include <optional>

#include "io/delimited_reader.hpp"
#include "io/stored_cells.hpp"

namespace condjoin {

// Finds the keys, in order of first appearance, and what they store. It checks the whole file against the
// grammar and the limits. `file` is for messages.
StoredCells survey_json_lines(const std::function<ReadBytes()>& open, const std::string& file);

class JsonLinesReader {
 public:
  // `keys` are those that the survey found.
  JsonLinesReader(ReadBytes read, const std::vector<std::string>& keys, const std::string& file);
  ~JsonLinesReader();

  // The columns, with no rows.
  Table empty_table() const;
  std::optional<Table> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace condjoin
