// A source's `where`: a condition on its own columns, which drops rows before anything else parses them.
//
// The parts between its `and`s run in two stages. Tests of text go first, so that they can drop a row such as
// a total. The other parts then see, and are typed from, only the rows that are left.
#pragma once

#include "jobs/key_typing.hpp"
#include "jobs/part_filter.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {

class Where {
 public:
  // It also makes `reader` answer questions about the kept rows only. Both must stay where they are.
  Where(const Sources& sources, SourceReader& reader);
  Where(const Where&) = delete;

  // The rows for which the condition is true. If there are `row_numbers`, they are filtered alike.
  Table filter(Table batch, OnUnparsable on_unparsable, std::vector<size_t>* row_numbers = nullptr) const;
  void rule_out(const SourceReader& reader, PartFlags& needed) const;
  std::vector<Warning> warnings() const;

 private:
  struct Stage {
    KeyTyping typing;
    Expr condition;
  };

  std::vector<Stage> stages_;
};

}  // namespace condjoin
