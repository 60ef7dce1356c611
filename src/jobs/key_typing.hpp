// Which of a join's text columns are parsed, and as what.
#pragma once

#include <unordered_map>

#include "jobs/sources.hpp"

namespace condjoin {

// Columns that are compared with each other share their fate. They are parsed if one of them is ordered,
// takes part in arithmetic, is summed, or meets a typed column or a literal. Otherwise they match as text.
class KeyTyping {
 public:
  // `join` names its columns exactly. `left` is any batch, and `right` the whole right side.
  KeyTyping(const Sources& sources, const Section& section, const JoinSpec& join, const Table& left,
            const Table& right);

  // The columns of one side that the join reads, as the engine is to see them.
  Table keys(Side side, const Table& table) const;
  // Whether a key, written out, might differ from its cell.
  bool respells(Side side, const std::string& name) const;

  // Looks for text keys that would match as numbers or dates.
  void watch(const Table& left);
  const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  enum class Use { carried, matched, ordered, computed };
  struct Key {
    Side side;
    Column column;  // without rows
    size_t group;
    Use use = Use::carried;
    bool meets_string = false;
    bool meets_date = false;
    std::optional<CellType> asked;
    std::optional<CellFormat> format;
  };
  // For each value on the right, its one spelling, or nothing if it has several.
  struct Watch {
    std::string left_name;
    std::unordered_map<std::string, std::string> spellings;
  };

  size_t use(Side side, const std::string& name, Use use, const Table& table);
  void read_condition(const Expr& condition, const Table& left, const Table& right);
  bool wants_parsing(size_t group) const;
  std::optional<CellType> type_of_group(size_t group) const;
  void choose_formats();
  void start_watching(const Expr& condition, const Table& right);
  const Key& key(Side side, const std::string& name) const;

  const Sources& sources_;
  const Section& section_;
  std::vector<Key> keys_;
  std::vector<Watch> watches_;
  std::vector<Warning> warnings_;
};

}  // namespace condjoin
