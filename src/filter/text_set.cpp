#include "filter/text_set.hpp"

#include "base/parallel.hpp"
#include "filter/bit_filter.hpp"
#include "filter/mask_kernels.hpp"
#include "keys/text_keys.hpp"

namespace condjoin {
namespace {

class TextSet final : public CellTest {
 public:
  explicit TextSet(std::shared_ptr<const TextTable> members)
      : members_(std::move(members)), filter_(members_->size()) {
    const Column& text = members_->values();
    text.for_each_span(0, text.size(), [&](const Chunk& chunk, size_t first, size_t length, size_t) {
      for_each_text_key(text.type(), chunk, first, length,
                        [bits = filter_.bits.data(), shift = filter_.shift](size_t, SlotKey key) {
                          set_bit(bits, filter_bit(key.quick_hash(), shift));
                        });
    });
  }

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    const size_t words = ceil_div(count, 64);
    uint64_t hashes[kMaskRows];
    std::fill(hashes + count, hashes + words * 64, 0);
    column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      for_each_text_key(column.type(), chunk, first, length,
                        [out = hashes + done](size_t i, SlotKey key) { out[i] = key.quick_hash(); });
    });
    keep_in_filter(hashes, filter_.bits.data(), filter_.shift, words, mask);
    Row rows[kMaskRows + kListSlack];
    uint32_t ids[kMaskRows];
    const size_t found = count_rows({mask, words});
    if (found == 0) return;
    list_rows({mask, words}, found, begin, rows);
    members_->find(column, {rows, found}, ids);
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
    uint8_t flags[kMaskRows] = {};
    column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      uint8_t* out = flags + done;
      if (type.layout == Layout::view) {
        const bool is_inline = member_.size() <= StringView::kInlineBytes;
        flag_views(static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + first) * sizeof(StringView),
                   length, head_, tail_, is_inline, out);
        if (is_inline) return;
        for (size_t i = 0; i < length; ++i)
          out[i] = out[i] && chunk.is_valid(first + i) && bytes_at(type, chunk, first + i) == member_;
      } else {
        for_each_text_key(type, chunk, first, length,
                          [out, wanted = text_key(member_)](size_t i, SlotKey key) {
                            out[i] = ((key.low ^ wanted.low) | (key.high ^ wanted.high)) == 0;
                          });
        if (member_.size() <= kShortText) return;
        for (size_t i = 0; i < length; ++i) out[i] = out[i] && bytes_at(type, chunk, first + i) == member_;
      }
    });
    keep_flagged(flags, ceil_div(count, 64), mask);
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
