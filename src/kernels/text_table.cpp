#include "kernels/text_table.hpp"

#include "base/parallel.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "kernels/label_map.hpp"
#include "kernels/text_keys.hpp"

namespace condjoin {
namespace {

std::string_view value_at(const Column& text, size_t row) {
  const auto& starts = text.starts();
  const size_t chunk = starts.size() == 2 ? 0 : std::ranges::upper_bound(starts, row) - starts.begin() - 1;
  return bytes_at(text.type(), text.chunks()[chunk], row - starts[chunk]);
}

// The keys of `text`, for a table that was built from `stored`.
class TextKeys : public KeySource {
 public:
  TextKeys(const Column& text, const Column& stored) : text_(text), stored_(stored) {}

  // First the offsets or views, and then the bytes that they point to.
  void prefetch(std::span<const Row> stored) const override {
    if (stored_.chunks().size() == 1) {
      const Chunk& chunk = stored_.chunks()[0];
      const auto width = static_cast<size_t>(least_value_bytes(stored_.type()));
      for (const Row row : stored)
        __builtin_prefetch(static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + row) * width);
    }
    for (const Row row : stored) {
      const std::string_view value = value_at(stored_, row);
      __builtin_prefetch(value.data());
      __builtin_prefetch(value.data() + value.size() - 1);
    }
  }

 protected:
  const Column& text_;
  const Column& stored_;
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
      for_each_text_key(text_.type(), chunk, first, length, [out](size_t i, SlotKey key) { out[i] = key; });
      if (!chunk.validity()) return;
      for (size_t at = 0; at < length; at += 64) {
        const size_t part = std::min<size_t>(64, length - at);
        const uint64_t valid = load_bits(chunk.validity(), chunk.offset + first + at, part);
        for_each_bit(~valid & low_bits(part), [&](uint32_t i) { out[at + i] = kNull; });
      }
    });
  }

  bool same(size_t row, Row stored) const override {
    return value_at(text_, row) == value_at(stored_, stored);
  }
};

// Of ascending rows, none of which is null.
class PickedKeys final : public TextKeys {
 public:
  PickedKeys(const Column& text, const Row* rows, const Column& stored)
      : TextKeys(text, stored), rows_(rows) {}

  void read(size_t begin, size_t count, SlotKey* keys) const override {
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

  bool same(size_t i, Row stored) const override {
    return value_at(text_, rows_[i]) == value_at(stored_, stored);
  }

 private:
  const Row* rows_;
};

// The positions of the labels that some row has, in order of first appearance.
std::vector<Row> used_labels(const Column& dictionary, size_t labels) {
  constexpr size_t kBatch = 1024;
  std::vector<Row> used;
  Buffer<uint8_t> seen(labels + 1, 0);
  seen[labels] = 1;  // the position that nulls are given
  for (size_t begin = 0; begin < dictionary.size() && used.size() < labels; begin += kBatch) {
    Row positions[kBatch];
    const size_t count = std::min(kBatch, dictionary.size() - begin);
    map_labels<Row>(dictionary, begin, count, labels, positions, [](size_t label) { return label; });
    for (const Row label : std::span(positions, count)) {
      if (seen[label]) continue;
      seen[label] = 1;
      used.push_back(label);
    }
  }
  return used;
}

// Gives each row the id of its label.
void spread_ids(const Column& dictionary, const uint32_t* label_ids, size_t begin, size_t count,
                uint32_t* ids) {
  map_labels(dictionary, begin, count, kNullId, ids, [label_ids](size_t label) { return label_ids[label]; });
}

}  // namespace

TextTable::TextTable(const Column& text, uint32_t* ids) : text_(text) {
  if (!text.type().labels) {
    slots_ = SlotTable(ColumnKeys(text_, text_), text.size(), ids);
    return;
  }
  // Only the labels are hashed, each once.
  const Column dictionary = unify_labels(text), labels = labels_of(dictionary);
  const std::vector<Row> used = used_labels(dictionary, labels.size());
  Buffer<uint32_t> used_ids(used.size());
  *this = TextTable(take(labels, used), used_ids.data());
  if (!ids) return;
  Buffer<uint32_t> label_ids(labels.size(), kNullId);
  for (size_t i = 0; i < used.size(); ++i) label_ids[used[i]] = used_ids[i];
  parallel_ranges(text.size(), kLightGrain, [&](size_t begin, size_t end) {
    spread_ids(dictionary, label_ids.data(), begin, end - begin, ids + begin);
  });
}

std::string_view TextTable::value(uint32_t id) const { return value_at(text_, slots_.first_row(id)); }

void TextTable::find(const Column& probed, std::span<const Row> rows, uint32_t* ids) const {
  slots_.find(PickedKeys(probed, rows.data(), text_), 0, rows.size(), ids);
}

TextTable::Finder::Finder(const TextTable& table, const Column& probed)
    : table_(&table), probed_(probed.type().labels ? unify_labels(probed) : probed) {
  if (!probed.type().labels) return;
  const Column labels = labels_of(probed_);
  const Finder finder(table, labels);
  label_ids_ = Buffer<uint32_t>(labels.size());
  parallel_ranges(labels.size(), kLightGrain,
                  [&](size_t begin, size_t end) { finder.find(begin, end - begin, &label_ids_[begin]); });
}

void TextTable::Finder::find(size_t begin, size_t count, uint32_t* ids) const {
  if (probed_.type().labels) return spread_ids(probed_, label_ids_.data(), begin, count, ids);
  table_->slots_.find(ColumnKeys(probed_, table_->text_), begin, count, ids);
}

}  // namespace condjoin
