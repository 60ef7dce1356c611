#include "kernels/gather.hpp"

#include <atomic>
#include <numeric>

#include "arrow/read.hpp"
#include "base/block.hpp"
#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/parallel.hpp"
#include "condjoin/arrow_abi.hpp"
#include "kernels/compress.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/fetch.hpp"
#include "kernels/gather_layouts.hpp"
#include "kernels/present_rows.hpp"
#include "kernels/uncached_copy.hpp"

namespace condjoin {
namespace {

using Place = ChunkFinder::Place;
// Rows in a task. Each is likely to miss the cache.
constexpr size_t kTakeGrain = 8192;
// Chunks are put together first if each of their rows will be read this often.
constexpr size_t kReadsWorthOneChunk = 3;
constexpr size_t kValidityBuffer = 0, kValuesBuffer = 1;

// Sets bits from position `at` of a zeroed bitmap to word_of(up to 64 rows). Neighbouring ranges may share a
// word.
template <class WordOf>
void write_words(uint64_t* words, size_t at, std::span<const Row> rows, WordOf word_of) {
  while (!rows.empty()) {
    const size_t count = std::min(rows.size(), 64 - at % 64);
    const uint64_t word = word_of(rows.first(count));
    if (count == 64) {
      words[at / 64] = word;
    } else {
      std::atomic_ref(words[at / 64]).fetch_or(word << (at % 64), std::memory_order_relaxed);
    }
    at += count;
    rows = rows.subspan(count);
  }
}

// The same with each row's bit in one of its chunk's buffers, where no bitmap means 1. Padding gives 0.
void write_bits(uint64_t* words, size_t at, const Column& source, const ChunkFinder& finder,
                std::span<const Row> rows, size_t buffer) {
  write_words(words, at, rows, [&](std::span<const Row> part) {
    Row scratch[64];
    if (const auto [chunk, positions] = finder.in_one_chunk(part, scratch); chunk)
      return chunk->buffers[buffer] ? bits_at(chunk->buffers[buffer], chunk->offset, positions)
                                    : present_bits(part);
    uint64_t word = 0;
    finder.for_each(
        part, true,
        [&](size_t i, const Place& place, size_t from) {
          const void* bitmap = source.chunks()[place.chunk].buffers[buffer];
          word |= uint64_t{!bitmap || bit_at(bitmap, from)} << i;
        },
        [](size_t) {});
    return word;
  });
}

// A bitmap often has no null in it. Looking costs little beside gathering at least `gathered` values.
bool must_read_validity(const Column& source, size_t gathered) {
  if (!source.may_have_nulls() || gathered < source.size() / 64) return source.may_have_nulls();
  return std::ranges::any_of(source.chunks(), [](const Chunk& chunk) {
    for (size_t at = 0; chunk.validity() && at < chunk.length; at += 64) {
      const size_t count = std::min<size_t>(64, chunk.length - at);
      if (load_bits(chunk.validity(), chunk.offset + at, count) != low_bits(count)) return true;
    }
    return false;
  });
}

class NullGather final : public Gather {
 public:
  NullGather(const Column& source, size_t size) : Gather(source, size, false) {}

 private:
  void write_values(size_t, std::span<const Row>) override {}
  std::vector<Chunk> finish_values(Chunk) override { return {Chunk{.length = size_}}; }
};

class BitGather final : public Gather {
 public:
  BitGather(const Column& source, size_t size, bool padded)
      : Gather(source, size, padded), words_(ceil_div(size, 64), 0) {}

 private:
  void write_values(size_t at, std::span<const Row> rows) override {
    write_bits(words_.data(), at, source_, finder_, rows, kValuesBuffer);
  }
  std::vector<Chunk> finish_values(Chunk chunk) override {
    chunk.adopt(std::move(words_));
    return {std::move(chunk)};
  }

  Buffer<uint64_t> words_;
};

// Fixed-width values, dictionary indices and row numbers.
class FixedGather : public Gather {
 public:
  FixedGather(const Column& source, size_t size, bool padded)
      : Gather(source, size, padded), width_(source.type().width), bytes_(size * width_) {}

  bool write_where(size_t at, size_t first, std::span<const uint64_t> words, size_t count) override {
    const size_t rows = 64 * words.size();
    if (source_.may_have_nulls() || source_.type().layout == Layout::row_number ||
        first + rows > source_.size())
      return false;
    bool written = false;
    source_.for_each_span(first, rows, [&](const Chunk& chunk, size_t from, size_t length, size_t) {
      if (length < rows) return;
      const char* values = static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + from) * width_;
      written = compress(values, width_, words, count, &bytes_[at * width_]);
    });
    return written;
  }

 protected:
  void write_values(size_t at, std::span<const Row> rows) override {
    if (source_.type().layout == Layout::row_number) {
      int64_t* out = output<int64_t>(at);
      return finder_.for_each(
          rows, padded_, [=](size_t i, const Place&, size_t from) { out[i] = from; },
          [=](size_t i) { out[i] = -1; });
    }
    switch (width_) {
      case 0:
        return;
      case 1:
        return copy<uint8_t>(at, rows);
      case 2:
        return copy<uint16_t>(at, rows);
      case 4:
        return copy<uint32_t>(at, rows);
      case 8:
        return copy<uint64_t>(at, rows);
      case 16:
        return copy<UInt128>(at, rows);
      default:
        char* out = bytes_.data() + at * width_;
        finder_.for_each(
            rows, padded_,
            [&](size_t i, const Place& place, size_t from) {
              std::memcpy(out + i * width_, static_cast<const char*>(place.values) + from * width_, width_);
            },
            [&](size_t i) { std::memset(out + i * width_, 0, width_); });
    }
  }

  std::vector<Chunk> finish_values(Chunk chunk) override {
    chunk.adopt(std::move(bytes_));
    if (source_.type().labels) {
      const Column labels = labels_of(source_);
      chunk.labels = std::make_shared<Chunk>(only_chunk(labels.chunks().empty() ? take(labels, {}) : labels));
    }
    return {std::move(chunk)};
  }

  template <class T>
  T* output(size_t at) {
    return reinterpret_cast<T*>(bytes_.data()) + at;
  }

 private:
  template <class T>
  void copy(size_t at, std::span<const Row> rows) {
    for_each_block(0, rows.size(), [&](size_t begin, size_t count) {
      if (bytes_.size() < kLeastUncachedBytes) return read(rows.subspan(begin, count), output<T>(at + begin));
      alignas(64) T values[kBlockRows];
      read(rows.subspan(begin, count), values);
      copy_uncached(output<T>(at + begin), values, count * sizeof(T));
    });
  }

  // At most kBlockRows rows.
  template <class T>
  void read(std::span<const Row> rows, T* out) const {
    alignas(64) Row scratch[kBlockRows];
    if (const auto [chunk, positions] = finder_.in_one_chunk(rows, scratch); chunk) {
      const char* values = static_cast<const char*>(chunk->buffers[1]) + chunk->offset * sizeof(T);
      return padded_ ? fetch_padded(values, chunk->length, positions, T{0}, out)
                     : fetch(values, chunk->length, positions, out);
    }
    // The addresses are found first, so that the reads can overlap.
    static constexpr T kPadding = 0;
    const void* addresses[kBlockRows];
    finder_.for_each(
        rows, padded_,
        [&](size_t i, const Place& place, size_t from) {
          addresses[i] = static_cast<const char*>(place.values) + from * sizeof(T);
          __builtin_prefetch(addresses[i]);
        },
        [&](size_t i) { addresses[i] = &kPadding; });
    for (size_t i = 0; i < rows.size(); ++i) out[i] = load_at<T>(addresses[i], 0);
  }

  size_t width_;
  Buffer<char> bytes_;
};

// The views are copied, and the result shares the source's data buffers.
class ViewGather final : public FixedGather {
 public:
  ViewGather(const Column& source, size_t size, bool padded) : FixedGather(source, size, padded) {
    for (const Chunk& chunk : source.chunks()) {
      const size_t count = chunk.buffers.size() - 3;  // the last buffer lists the data buffers' sizes
      const auto data = std::span(chunk.buffers).subspan(2, count);
      // Slices of one array have the same buffers.
      if (first_buffer_.empty() ||
          !std::ranges::equal(data, std::span(data_).subspan(first_buffer_.back()))) {
        first_buffer_.push_back(data_.size());
        data_.insert(data_.end(), data.begin(), data.end());
        sizes_.resize(data_.size());
      } else {
        first_buffer_.push_back(first_buffer_.back());
      }
      for (size_t i = 0; i < count; ++i) {
        int64_t& known = sizes_[first_buffer_.back() + i];
        known = std::max(known, load_at<int64_t>(chunk.buffers.back(), i));
      }
    }
  }

  bool write_where(size_t at, size_t first, std::span<const uint64_t> words, size_t count) override {
    return views_are_unchanged() && FixedGather::write_where(at, first, words, count);
  }

 private:
  bool views_are_unchanged() const { return first_buffer_.empty() || first_buffer_.back() == 0; }

  void write_values(size_t at, std::span<const Row> rows) override {
    if (views_are_unchanged()) return FixedGather::write_values(at, rows);
    for_each_block(0, rows.size(), [&](size_t begin, size_t count) {
      write_renumbered(rows.subspan(begin, count), output<StringView>(at + begin));
    });
  }

  void write_renumbered(std::span<const Row> rows, StringView* out) const {
    const auto renumber = [](StringView& view, uint32_t first_buffer) {
      view.buffer += first_buffer & -uint32_t{view.size > StringView::kInlineBytes};
    };
    Row scratch[kBlockRows];
    if (const auto [chunk, positions] = finder_.in_one_chunk(rows, scratch); chunk) {
      fetch_padded(static_cast<const char*>(chunk->buffers[1]) + chunk->offset * sizeof(StringView),
                   chunk->length, positions, StringView{}, out);
      const uint32_t first_buffer = first_buffer_[chunk - source_.chunks().data()];
      for (StringView& view : std::span(out, rows.size())) renumber(view, first_buffer);
      return;
    }
    finder_.for_each(
        rows, padded_,
        [&](size_t i, const Place& place, size_t from) {
          out[i] = load_at<StringView>(place.values, from);
          renumber(out[i], first_buffer_[place.chunk]);
        },
        [=](size_t i) { out[i] = {}; });
  }

  std::vector<Chunk> finish_values(Chunk started) override {
    std::vector<Chunk> chunks = FixedGather::finish_values(std::move(started));
    Chunk& chunk = chunks.front();
    chunk.buffers.insert(chunk.buffers.end(), data_.begin(), data_.end());
    chunk.adopt(Buffer<int64_t>(sizes_));
    if (!data_.empty()) chunk.owners.push_back(std::make_shared<Column>(source_));
    return chunks;
  }

  // A view names its data buffer by number. The result lists the buffers of all the source's chunks, with
  // their sizes, and those of chunk i start at first_buffer_[i].
  std::vector<uint32_t> first_buffer_;
  std::vector<const void*> data_;
  std::vector<int64_t> sizes_;
};

}  // namespace

Gather::Gather(Column source, size_t size, bool padded)
    : source_(std::move(source)),
      finder_(source_),
      size_(size),
      padded_(padded),
      reads_validity_(must_read_validity(source_, size)) {
  if ((padded || source_.may_have_nulls()) && source_.type().layout != Layout::none)
    validity_ = {ceil_div(size, 64), 0};
}

std::unique_ptr<Gather> Gather::make(const Column& source, size_t size, bool padded) {
  if (!source.type().can_gather()) {
    fail(ErrorKind::type, "type-unsupported",
         "Column '{}' ({}) holds a union, run-end or list-view layout. Cast it or leave it out.", source.name,
         source.type().describe());
  }
  if (source.chunks().size() > 1 && size >= std::max(kTakeGrain, kReadsWorthOneChunk * source.size())) {
    if (const Column whole = in_one_piece(source); whole.chunks().size() == 1)
      return make(whole, size, padded);
  }
  switch (source.type().layout) {
    case Layout::none:
      return std::make_unique<NullGather>(source, size);
    case Layout::bits:
      return std::make_unique<BitGather>(source, size, padded);
    case Layout::fixed:
    case Layout::row_number:
      return std::make_unique<FixedGather>(source.type().labels ? unify_labels(source) : source, size,
                                           padded);
    case Layout::view:
      return std::make_unique<ViewGather>(source, size, padded);
    case Layout::offsets32:
    case Layout::offsets64:
      if (auto even = padded ? nullptr : make_even_text_gather(source, size)) return even;
      return make_text_gather(source, size, padded);
    default:
      return make_nested_gather(source, size, padded);
  }
}

void Gather::write(size_t at, std::span<const Row> rows) {
  write_values(at, rows);
  if (validity_.empty()) return;
  if (reads_validity_) {
    write_bits(validity_.data(), at, source_, finder_, rows, kValidityBuffer);
  } else {
    write_words(validity_.data(), at, rows, present_bits);
  }
}

Column Gather::finish() {
  TypePtr type = source_.type_ptr();
  if (type->layout == Layout::row_number) {
    type = make_type("l");
  } else if (padded_ && (type->flags & ARROW_FLAG_NULLABLE) == 0) {
    Type nullable = *type;
    nullable.flags |= ARROW_FLAG_NULLABLE;
    type = std::make_shared<Type>(std::move(nullable));
  }
  Chunk chunk{.length = size_, .fresh = true};
  chunk.adopt(std::move(validity_));
  return source_.with_data(std::move(type), finish_values(std::move(chunk)));
}

std::vector<Chunk> Gather::take_halves(std::span<const Row> rows) const {
  std::vector<Chunk> chunks = take(source_, rows.first(rows.size() / 2), padded_).chunks();
  const Column second = take(source_, rows.subspan(rows.size() / 2), padded_);
  chunks.insert(chunks.end(), second.chunks().begin(), second.chunks().end());
  return chunks;
}

void require_memory(size_t bytes, const Column& column) {
  if (bytes < kAlwaysAvailable) return;
  if (const size_t available = available_memory(); bytes > available) {
    fail(
        ErrorKind::memory, "result-too-large",
        "Column '{}' of the result needs {}, and {} is available. Leave the column out, stream the rows with "
        "join_batches, pick one match a row with keep, or summarise with join_agg.",
        column.name, byte_size(bytes), byte_size(available));
  }
}

double least_value_bytes(const Type& type) {
  if (type.layout == Layout::fixed || type.layout == Layout::view || type.layout == Layout::row_number)
    return type.width;
  if (type.layout == Layout::none) return 0;
  if (type.layout == Layout::bits) return 1.0 / 8;
  return type.layout == Layout::offsets64 ? sizeof(int64_t) : sizeof(int32_t);
}

Column take(const Column& column, std::span<const Row> rows, bool padded) {
  return take(Table{{column}, column.size()}, rows, padded).columns.front();
}

Table take(const Table& table, std::span<const Row> rows, bool padded) {
  std::vector<std::unique_ptr<Gather>> gathers;
  gathers.reserve(table.columns.size());
  for (const Column& column : table.columns) gathers.push_back(Gather::make(column, rows.size(), padded));
  // Column by column, so that one source at a time is in the cache.
  const size_t parts = ceil_div(rows.size(), kTakeGrain);
  const auto write = [&](size_t task, size_t) {
    const size_t column = task / parts;
    const size_t at = (task % parts) * kTakeGrain;
    gathers[column]->write(at, rows.subspan(at, std::min(kTakeGrain, rows.size() - at)));
  };
  if (rows.size() * gathers.size() > kTakeGrain) {
    parallel_tasks(parts * gathers.size(), write);
  } else {
    for (size_t task = 0; task < parts * gathers.size(); ++task) write(task, 0);
  }
  Table result{.rows = rows.size()};
  for (const auto& gather : gathers) result.columns.push_back(gather->finish());
  return result;
}

Column in_one_piece(const Column& column) { return take(column, every_row(column.size())); }

Table take_subset(const Table& table, std::span<const Row> ascending) {
  return ascending.size() == table.rows ? materialize(table) : take(table, ascending);
}

Table materialize(Table table) {
  for (Column& column : table.columns) {
    if (column.type().layout != Layout::row_number) continue;
    Buffer<int64_t> numbers(column.size());
    parallel_ranges(column.size(), kLightGrain, [&](size_t begin, size_t end) {
      column.for_each_span(begin, end - begin,
                           [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
                             std::iota(&numbers[begin + done], &numbers[begin + done] + length,
                                       static_cast<int64_t>(chunk.offset + first));
                           });
    });
    const Column real = make_column("", make_type("l"), std::move(numbers));
    column = column.with_data(real.type_ptr(), real.chunks());
  }
  return table;
}

const Chunk& only_chunk(const Column& column) {
  if (column.chunks().size() != 1) {
    fail(ErrorKind::overflow, "limit-exceeded",
         "The labels of column '{}' take over 2 GiB. Decode it to large_string.", column.name);
  }
  return column.chunks().front();
}

}  // namespace condjoin
