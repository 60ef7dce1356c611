#include "expr/text_set.hpp"

#include "base/parallel.hpp"
#include "kernels/bit_filter.hpp"
#include "kernels/mask_kernels.hpp"
#include "kernels/text_keys.hpp"

namespace condjoin {
namespace {

// What the bit filter hashes, for each row of a block. Long texts are slow to digest, so their keys are kept.
// Returns whether `keys` has them all.
bool fold_keys(const Column& column, size_t begin, size_t count, uint64_t* folded, SlotKey* keys) {
  size_t kept = 0;
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    uint64_t* out = folded + done;
    if (fold_short_texts(column.type().layout, chunk, first, length, out)) return;
    for_each_text_key(column.type(), chunk, first, length, [out, own = keys + done](size_t i, SlotKey key) {
      own[i] = key;
      out[i] = fold_key(key.low, key.high);
    });
    kept += length;
  });
  return kept == count;
}

class TextSet final : public CellTest {
 public:
  explicit TextSet(std::shared_ptr<const TextTable> members)
      : members_(std::move(members)), filter_(members_->size()) {
    const Column& text = members_->values();
    for (size_t begin = 0; begin < text.size(); begin += kMaskRows) {
      uint64_t folded[kMaskRows];
      const size_t count = std::min(kMaskRows, text.size() - begin);
      SlotKey keys[kMaskRows];
      fold_keys(text, begin, count, folded, keys);
      filter_.add({folded, count});
    }
  }

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    const size_t words = ceil_div(count, 64);
    uint64_t folded[kMaskRows];
    SlotKey keys[kMaskRows];
    const bool has_keys = fold_keys(column, begin, count, folded, keys);
    std::fill(folded + count, folded + words * 64, 0);
    keep_in_filter(folded, filter_.bits.data(), filter_.shift, words, mask);
    Row rows[kMaskRows + kListSlack];
    uint32_t ids[kMaskRows];
    const size_t found = count_rows({mask, words});
    if (found == 0) return;
    list_rows({mask, words}, found, begin, rows);
    for (size_t i = 0; has_keys && i < found; ++i) keys[i] = keys[rows[i] - begin];
    members_->find(column, {rows, found}, ids, has_keys ? keys : nullptr);
    for (size_t i = 0; i < found; ++i) rows[i] -= begin;
    keep_found({rows, found}, ids, words, mask);
  }

 private:
  std::shared_ptr<const TextTable> members_;
  BitFilter filter_;
};

// One member needs no hashing: its length, and for views its first bytes, rule out most cells.
class SingleText final : public CellTest {
 public:
  explicit SingleText(std::string_view member) : member_(member) {
    const auto size = static_cast<uint32_t>(member.size());
    char view[sizeof(StringView)] = {};
    std::memcpy(view, &size, sizeof(size));
    member.copy(view + sizeof(size), StringView::kInlineBytes);
    head_ = load_at<uint64_t>(view, 0);
    tail_ = load_at<uint64_t>(view, 1);
  }

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    const Type& type = column.type();
    const size_t size = member_.size();
    const bool flags_decide = size <= (type.layout == Layout::view ? StringView::kInlineBytes : kShortText);
    uint8_t flags[kMaskRows] = {};
    column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      uint8_t* out = flags + done;
      if (type.layout == Layout::view) {
        flag_views(views_from(chunk, first), length, head_, tail_, flags_decide, out);
      } else if (flags_decide) {
        const SlotKey wanted = text_key(member_);
        if (flag_short_texts(type.layout, chunk, first, length, wanted, out)) return;
        for_each_text_key(type, chunk, first, length, [out, wanted](size_t i, SlotKey key) {
          out[i] = ((key.low ^ wanted.low) | (key.high ^ wanted.high)) == 0;
        });
      } else {
        std::fill_n(out, length, 1);
      }
    });
    keep_flagged(flags, ceil_div(count, 64), mask);
    if (flags_decide || count_rows({mask, ceil_div(count, 64)}) == 0) return;
    std::string_view cells[kMaskRows];
    read_text(column, begin, count, cells);
    // Identifiers tend to share their beginnings, so their ends are compared first.
    const auto end_of = [size](std::string_view text) {
      return load_at<uint64_t>(text.data() + size - 8, 0);
    };
    narrow_each(count, mask, [&, end = end_of(member_)](size_t i) {
      return cells[i].size() == size && end_of(cells[i]) == end && cells[i] == member_;
    });
  }

 private:
  std::string member_;
  uint64_t head_, tail_;  // the halves of its view, if it is inline
};

}  // namespace

CellTestPtr make_text_set(std::shared_ptr<const TextTable> members) {
  if (members->size() == 0) return make_empty_set();
  if (members->size() == 1) return std::make_shared<SingleText>(members->value(0));
  return std::make_shared<TextSet>(std::move(members));
}

}  // namespace condjoin
