// Numbering the distinct values of a text column, and looking other columns up among them.
#pragma once

#include <optional>

#include "kernels/label_map.hpp"
#include "kernels/slot_table.hpp"

namespace condjoin {

// Dense ids, in order of first appearance, for the values of a string or binary column of any layout.
// A dictionary's unused labels get none.
class TextTable {
 public:
  // `ids`, unless null, gets each row's id, or kNullId. The table keeps `text` alive.
  TextTable(const Column& text, uint32_t* ids);

  size_t size() const { return slots_.size(); }
  std::string_view value(uint32_t id) const;
  // In values().
  Row first_row(uint32_t id) const { return slots_.first_row(id); }

  // Looks up the rows of one column. The table must outlive it, and stay where it is.
  class Finder {
   public:
    Finder(const TextTable& table, const Column& probed);
    // Each row's id, kAbsentId or kNullId. Thread-safe.
    void find(size_t begin, size_t count, uint32_t* ids) const;

   private:
    const TextTable* table_;
    Column probed_;
    // Of a dictionary.
    std::optional<StackedLabels> stacked_;
    Buffer<uint32_t> label_ids_;
  };

  // The ids of ascending `rows` of `probed`, which is not a dictionary. None of them is null. `keys`, unless
  // null, has their keys already.
  void find(const Column& probed, std::span<const Row> rows, uint32_t* ids,
            const SlotKey* keys = nullptr) const;
  // The values that were hashed, repeats included. Never a dictionary.
  const Column& values() const { return text_; }

 private:
  Column text_;
  SlotTable slots_;
};

}  // namespace condjoin
