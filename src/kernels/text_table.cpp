#include "kernels/text_table.hpp"

#include "base/parallel.hpp"
#include "kernels/gather.hpp"
#include "kernels/label_map.hpp"
#include "kernels/mask_kernels.hpp"
#include "kernels/text_keys.hpp"

namespace condjoin {
namespace {

inline std::string_view value_at(const Column& text, size_t row) {
  const auto& starts = text.starts();
  const size_t chunk = starts.size() == 2 ? 0 : std::ranges::upper_bound(starts, row) - starts.begin() - 1;
  return bytes_at(text.type(), text.chunks()[chunk], row - starts[chunk]);
}

// For texts of at least a word. Words are compared in place of a call of memcmp; the last may overlap.
bool same_long_text(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() > detail::kMediumText) return a == b;
  const auto difference = [&](size_t at) {
    return load_at<uint64_t>(a.data() + at, 0) ^ load_at<uint64_t>(b.data() + at, 0);
  };
  uint64_t differences = difference(a.size() - sizeof(uint64_t));
  for (size_t at = 0; at + sizeof(uint64_t) < a.size(); at += sizeof(uint64_t)) differences |= difference(at);
  return differences == 0;
}

// The keys of `text`, for a table that was built from `stored`.
class TextKeys : public KeySource {
 public:
  // Key i is that of rows[i], or of row i if there are none.
  TextKeys(const Column& text, const Column& stored, const Row* rows = nullptr)
      : text_(text), stored_(stored), rows_(rows) {}

  bool has_digests() const final { return true; }

  bool same(size_t row, Row stored) const final {
    return value_at(text_, row_of(row)) == value_at(stored_, stored);
  }

  // The stored values lie anywhere, so first their offsets or views are fetched, and then their bytes.
  size_t keep_different(size_t first, std::span<Row> rows, const Row* stored) const final {
    if (stored_.chunks().size() == 1) {
      const Chunk& chunk = stored_.chunks()[0];
      const auto width = static_cast<size_t>(least_value_bytes(stored_.type()));
      for (size_t i = 0; i < rows.size(); ++i)
        __builtin_prefetch(static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + stored[i]) * width);
    }
    std::string_view values[SlotTable::kBatch];
    for (size_t i = 0; i < rows.size(); ++i) {
      values[i] = value_at(stored_, stored[i]);
      __builtin_prefetch(values[i].data());
      __builtin_prefetch(values[i].data() + values[i].size() - 1);
    }
    size_t different = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!same_long_text(value_at(text_, row_of(first + rows[i])), values[i])) rows[different++] = rows[i];
    }
    return different;
  }

 protected:
  size_t row_of(size_t key) const { return rows_ ? rows_[key] : key; }

  const Column& text_;
  const Column& stored_;
  const Row* rows_;
};

// Of every row.
class ColumnKeys final : public TextKeys {
 public:
  using TextKeys::TextKeys;

  void read(size_t begin, size_t count, SlotKey* keys) const override {
    constexpr SlotKey kNull{0, SlotKey::kNullTag};
    if (text_.type().kind == Kind::null) {
      std::fill_n(keys, count, kNull);
      return;
    }
    text_.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      SlotKey* out = keys + done;
      if (!read_short_texts(text_.type().layout, chunk, first, length, out))
        for_each_text_key(text_.type(), chunk, first, length, [out](size_t i, SlotKey key) { out[i] = key; });
      if (!chunk.validity()) return;
      for (size_t at = 0; at < length; at += 64) {
        const size_t part = std::min<size_t>(64, length - at);
        const uint64_t valid = load_bits(chunk.validity(), chunk.offset + first + at, part);
        for_each_bit(~valid & low_bits(part), [&](uint32_t i) { out[at + i] = kNull; });
      }
    });
  }
};

// Of ascending rows, none of which is null.
class PickedKeys final : public TextKeys {
 public:
  PickedKeys(const Column& text, const Row* rows, const Column& stored, const SlotKey* known)
      : TextKeys(text, stored, rows), known_(known) {}

  void read(size_t begin, size_t count, SlotKey* keys) const override {
    if (known_) return void(std::copy_n(known_ + begin, count, keys));
    const Row *rows = rows_ + begin, first_row = rows[0];
    const Row* next = rows;
    const auto read_chunk = [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      const size_t from = first_row + done;
      const Row* end = std::lower_bound(next, rows + count, from + length);
      const auto position = [next, shift = first - from](size_t i) { return next[i] + shift; };
      const auto store = [out = keys + (next - rows)](size_t i, SlotKey key) { out[i] = key; };
      for_each_text_key_at(text_.type(), chunk, end - next, position, store);
      next = end;
    };
    text_.for_each_span(first_row, rows[count - 1] + 1 - first_row, read_chunk);
  }

 private:
  const SlotKey* known_;
};

// The positions of the labels that some row has, in order of first appearance.
std::vector<Row> used_labels(const StackedLabels& stacked) {
  const Column& dictionary = stacked.dictionary();
  const size_t labels = stacked.labels().size();
  constexpr size_t kBatch = 1024;
  std::vector<Row> used;
  Buffer<uint8_t> seen(labels + 1, 0);
  seen[labels] = 1;  // the position that nulls are given
  for (size_t begin = 0; begin < dictionary.size() && used.size() < labels; begin += kBatch) {
    Row positions[kBatch];
    const size_t count = std::min(kBatch, dictionary.size() - begin);
    stacked.map<Row>(begin, count, labels, positions, [](size_t label) { return label; });
    for (const Row label : std::span(positions, count)) {
      if (seen[label]) continue;
      seen[label] = 1;
      used.push_back(label);
    }
  }
  return used;
}

// Gives each row the id of its label.
void spread_ids(const StackedLabels& stacked, const uint32_t* label_ids, size_t begin, size_t count,
                uint32_t* ids) {
  stacked.map(begin, count, kNullId, ids, [label_ids](size_t label) { return label_ids[label]; });
}

}  // namespace

TextTable::TextTable(const Column& text, uint32_t* ids) : text_(text) {
  if (!text.type().labels) {
    slots_ = SlotTable(ColumnKeys(text_, text_), text.size(), ids);
    return;
  }
  // Only the labels are hashed, each once.
  const StackedLabels stacked(text);
  const Column& labels = stacked.labels();
  const std::vector<Row> used = used_labels(stacked);
  Buffer<uint32_t> used_ids(used.size());
  *this = TextTable(take(labels, used), used_ids.data());
  if (!ids) return;
  Buffer<uint32_t> label_ids(labels.size(), kNullId);
  for (size_t i = 0; i < used.size(); ++i) label_ids[used[i]] = used_ids[i];
  parallel_ranges(text.size(), kLightGrain, [&](size_t begin, size_t end) {
    spread_ids(stacked, label_ids.data(), begin, end - begin, ids + begin);
  });
}

std::string_view TextTable::value(uint32_t id) const { return value_at(text_, slots_.first_row(id)); }

void TextTable::find(const Column& probed, std::span<const Row> rows, uint32_t* ids,
                     const SlotKey* keys) const {
  slots_.find(PickedKeys(probed, rows.data(), text_, keys), 0, rows.size(), ids);
}

TextTable::Finder::Finder(const TextTable& table, const Column& probed) : table_(&table), probed_(probed) {
  if (!probed.type().labels) return;
  const Column& labels = stacked_.emplace(probed).labels();
  const Finder finder(table, labels);
  label_ids_ = Buffer<uint32_t>(labels.size());
  parallel_ranges(labels.size(), kLightGrain,
                  [&](size_t begin, size_t end) { finder.find(begin, end - begin, &label_ids_[begin]); });
}

void TextTable::Finder::find(size_t begin, size_t count, uint32_t* ids) const {
  if (stacked_) return spread_ids(*stacked_, label_ids_.data(), begin, count, ids);
  table_->slots_.find(ColumnKeys(probed_, table_->text_), begin, count, ids);
}

}  // namespace condjoin
