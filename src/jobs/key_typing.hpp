// Which of the text columns that a join or a `where` reads are parsed, and as what.
//
// Columns that are compared with each other form a group, and share their fate. They are parsed if one of
// them is ordered, takes part in arithmetic, or meets a typed column, a number or a date. Otherwise they are
// compared as text. Parsing gives keys for the engine; the result still has the cells as they were written.
#pragma once

#include "jobs/key_formats.hpp"
#include "jobs/key_watch.hpp"
#include "jobs/sources.hpp"

namespace condjoin {

class KeyTyping {
 public:
  // The type that the user asks for a column.
  using AskedType = std::function<std::optional<CellType>(const Column&)>;

  // `join` names its columns exactly. `left` is any batch, and `right` the whole right side.
  KeyTyping(const Sources& sources, const Section& section, const JoinSpec& join, const Table& left,
            const Table& right);
  // For conditions on one table, whose columns are all on the left.
  KeyTyping(const Sources& sources, const AskedType& asked, const ColumnUses& uses, const Table& table);

  // The columns of one side that are read, as the engine is to see them.
  Table keys(Side side, const Table& table, OnUnparsable on_unparsable = OnUnparsable::raise) const;
  // An expression as it must be for those keys: a quoted address becomes a number like its column, and a text
  // function reads the cells as written even where their column is parsed too.
  Expr for_keys(const Expr& expression) const;
  // Null for a column that is not read, or only by text functions.
  const Key* find_key(Side side, const std::string& name) const;
  // Whether a key, written out, might differ from its cell.
  bool respells(Side side, const std::string& name) const;

  // Looks in a left batch for text keys that nearly match.
  void watch(const Table& left);
  const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  struct Watch {
    std::string left_name;
    std::optional<SpellingWatch> spellings;
    std::optional<NearMatchWatch> near_matches;
  };

  void choose_types(const AskedType& asked, const ColumnUses& uses, bool nulls_equal, const Table& left,
                    const Table& right);
  void start_watching(const Expr& comparison, const Table& right);
  std::string name_as_written(const ColumnRef& column) const;

  const Sources& sources_;
  std::vector<Key> keys_;
  std::vector<ColumnRef> written_;  // the columns of text functions
  std::vector<Watch> watches_;
  std::vector<Warning> warnings_;
};

}  // namespace condjoin
