// The axis of strings and binaries. A key is the id of a distinct value in a hash table or, where order
// matters, its rank among the distinct values. Only those are sorted, and a bound is then placed by search.
#include "arrow/read.hpp"
#include "expr/evaluate.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/sorted_texts.hpp"
#include "kernels/text_table.hpp"
#include "keys/axis.hpp"
#include "keys/key_kernels.hpp"

namespace condjoin {
namespace {

// The finite values as a column. If some may be infinite, `states` gets the state of each row.
Column finite_texts(const ValuesPtr& values, Buffer<uint8_t>& states) {
  if (!values->may_be_lowest && !values->may_be_highest) return evaluate(*values, values->rows);
  states = Buffer<uint8_t>(values->rows);
  Values finite = *values;
  finite.reader = Values::ReadText([&](Inputs, const RowBlock& block, StringBlock& out) {
    values->read(block, out);
    for (size_t i = 0; i < block.count; ++i) {
      states[block.begin + i] = out.states[i];
      if (out.states[i] != kFinite) out.states[i] = kMissing;
    }
  });
  return evaluate(finite, values->rows);
}

class TextAxis final : public Axis {
 public:
  TextAxis(const ValuesPtr& values, bool ordered)
      : ids_(values->rows), table_(finite_texts(values, states_), ids_.data()) {
    top_ = kFirstKey + table_.size();
    if (!ordered) return;
    std::vector<std::string_view> texts(table_.size());
    for (size_t id = 0; id < table_.size(); ++id) texts[id] = table_.value(id);
    sorted_.emplace(texts);
  }

  std::unique_ptr<Locator> own_keys() const override {
    return make_locator([this](size_t begin, size_t count, Places& out) {
      place_found(&ids_[begin], count, out);
      if (!states_.empty()) place_specials(&states_[begin], count, out);
    });
  }

  std::unique_ptr<Locator> locator(const Comparison& comparison) const override {
    const ValuesPtr& values = comparison.bound;
    const Column* column = values->plain_column();
    // A search places strings whether or not they are keys, so hashing first pays only for a dictionary.
    // A slice of a dictionary may have far more labels than rows, and then only its rows are read.
    const bool labelled = column && column->type().labels;
    const bool reads_each_row = labelled ? labels_of(*column).size() > values->rows : !column || sorted_;
    if (reads_each_row) {
      return make_locator([this, values](size_t begin, size_t count, Places& out) {
        locate_by_text(*values, begin, count, out);
      });
    }
    auto finder = std::make_shared<TextTable::Finder>(table_, *column);
    return make_locator([this, values, finder](size_t begin, size_t count, Places& out) {
      alignas(64) uint32_t ids[kBlockRows];
      finder->find(begin, count, ids);
      // The hash table cannot say between which keys an absent string lies.
      if (sorted_ && std::count(ids, ids + count, kAbsentId) > 0)
        return locate_by_text(*values, begin, count, out);
      place_found(ids, count, out);
    });
  }

 private:
  // On an ordered axis, no id is kAbsentId.
  void place_found(const uint32_t* ids, size_t count, Places& out) const {
    if (!sorted_) return place_ids(ids, count, kMissingKey, out);
    for (size_t i = 0; i < count; ++i)
      out.set(i, ids[i] == kNullId ? kMissingKey : kFirstKey + sorted_->rank_of(ids[i]));
  }

  void place_specials(const uint8_t* states, size_t count, Places& out) const {
    for (size_t i = 0; i < count; ++i) {
      if (states[i] != kFinite)
        out.set(i, states[i] == kHighest ? top_ : states[i] == kLowest ? kLowestKey : kMissingKey);
    }
  }

  void locate_by_text(const Values& values, size_t begin, size_t count, Places& out) const {
    const Scratch<StringBlock> block;
    values.read({begin, count}, *block);
    const std::span<const std::string_view> texts(block->texts, count);
    alignas(64) uint32_t found[kBlockRows];
    if (sorted_) {
      uint8_t equal[kBlockRows];
      sorted_->count_up_to(texts, found, equal);
      for (size_t i = 0; i < count; ++i) out.set(i, kLowestKey + found[i], !equal[i]);
    } else {
      TextTable::Finder(table_, make_text_column("", make_type("Z"), texts)).find(0, count, found);
      place_found(found, count, out);
    }
    place_specials(block->states, count, out);
  }

  // By row. They are filled while `table_` is built, so they must be declared before it.
  Buffer<uint8_t> states_;  // empty if no value can be infinite
  Buffer<uint32_t> ids_;
  TextTable table_;
  std::optional<SortedTexts> sorted_;
};

}  // namespace

std::unique_ptr<Axis> make_text_axis(const ValuesPtr& values, bool ordered) {
  return std::make_unique<TextAxis>(values, ordered);
}

}  // namespace condjoin
