// Strings and binaries. A key is the id of a distinct value or, where order matters, its rank.
#include "arrow/read.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/sorted_texts.hpp"
#include "kernels/text_table.hpp"
#include "keys/axis.hpp"
#include "keys/key_kernels.hpp"
#include "keys/values.hpp"

namespace condjoin {
namespace {

Column text_column(std::string_view only) { return make_text_column("", make_type("Z"), {&only, 1}); }

class TextAxis final : public Axis {
 public:
  TextAxis(const ValuesPtr& values, bool ordered)
      : own_(values->summands[0]),
        ids_(own_.column ? values->rows : 1),
        table_(own_.column ? *own_.column : text_column({}), ids_.data()) {
    // A fallback that no row holds gets the id after the table's.
    const bool finite = own_.fallback.state == kFinite;
    const uint32_t known = finite ? find(own_.fallback.text) : 0;
    extra_ = known == kAbsentId;
    const size_t distinct = table_.size() + extra_;
    top_ = kFirstKey + distinct;
    if (ordered) {
      std::vector<std::string_view> texts(distinct, own_.fallback.text);
      for (size_t id = 0; id < table_.size(); ++id) texts[id] = table_.value(id);
      sorted_.emplace(texts);
    }
    null_key_ = finite ? key_of(extra_ ? table_.size() : known) : special_key(own_.fallback.state);
  }

  std::unique_ptr<Locator> own_keys() const override {
    return make_locator([this](size_t begin, size_t count, Places& out) {
      if (!own_.column) return (void)std::fill_n(out.below, count, null_key_);
      if (!sorted_) return place_ids(&ids_[begin], count, null_key_, out);
      for (size_t i = 0; i < count; ++i)
        out.below[i] = ids_[begin + i] == kNullId ? null_key_ : key_of(ids_[begin + i]);
    });
  }

  std::unique_ptr<Locator> locator(const Comparison& comparison) const override {
    const ValuesPtr& values = comparison.bound;
    const Summand& bound = values->summands[0];
    // A search places strings whether or not they are keys, so hashing first pays only for a dictionary.
    const bool search = sorted_ || extra_ || !bound.column;
    // A slice of a dictionary may have far more labels than rows, and then only its rows are read.
    const bool labelled = bound.column && bound.column->type().labels;
    if (labelled ? labels_of(*bound.column).size() > values->rows : search) {
      return make_locator([this, values](size_t begin, size_t count, Places& out) {
        locate_by_text(*values, begin, count, out);
      });
    }
    auto finder = std::make_shared<TextTable::Finder>(table_, *bound.column);
    return make_locator([this, values, finder, search](size_t begin, size_t count, Places& out) {
      uint32_t ids[kBlockRows];
      finder->find(begin, count, ids);
      const Fallback& fallback = values->summands[0].fallback;
      if ((search || fallback.state == kFinite) && std::any_of(ids, ids + count, [&](uint32_t id) {
            return id == kAbsentId || (id == kNullId && fallback.state == kFinite);
          })) {
        return locate_by_text(*values, begin, count, out);
      }
      const uint64_t if_null = special_key(fallback.state);
      if (!sorted_) return place_ids(ids, count, if_null, out);
      for (size_t i = 0; i < count; ++i) out.set(i, ids[i] == kNullId ? if_null : key_of(ids[i]));
    });
  }

 private:
  uint32_t find(std::string_view text) const {
    uint32_t id = 0;
    TextTable::Finder(table_, text_column(text)).find(0, 1, &id);
    return id;
  }

  uint64_t key_of(uint32_t id) const { return kFirstKey + (sorted_ ? sorted_->rank_of(id) : id); }
  uint64_t special_key(uint8_t state) const {
    return state == kHighest ? top_ : state == kLowest ? kLowestKey : kMissingKey;
  }

  void locate_by_text(const Values& values, size_t begin, size_t count, Places& out) const {
    std::string_view texts[kBlockRows];
    uint8_t states[kBlockRows], equal[kBlockRows];
    uint32_t found[kBlockRows];
    values.read_text(begin, count, texts, states);
    if (sorted_) {
      sorted_->count_up_to({texts, count}, found, equal);
      for (size_t i = 0; i < count; ++i) out.set(i, kLowestKey + found[i], !equal[i]);
    } else {
      TextTable::Finder(table_, make_text_column("", make_type("Z"), {texts, count})).find(0, count, found);
      for (size_t i = 0; i < count; ++i) {
        if (extra_ && texts[i] == own_.fallback.text) found[i] = table_.size();
        found[i] == kAbsentId ? out.set(i, kLowestKey, true) : out.set(i, key_of(found[i]));
      }
    }
    for (size_t i = 0; i < count; ++i) {
      if (states[i] != kFinite) out.set(i, special_key(states[i]));
    }
  }

  Summand own_;
  Buffer<uint32_t> ids_;
  TextTable table_;
  bool extra_;
  std::optional<SortedTexts> sorted_;
  uint64_t null_key_;
};

}  // namespace

std::unique_ptr<Axis> make_text_axis(const ValuesPtr& values, bool ordered) {
  return std::make_unique<TextAxis>(values, ordered);
}

}  // namespace condjoin
