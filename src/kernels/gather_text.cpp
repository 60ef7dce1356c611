// Strings and binaries with offsets. Their total size is unknown until every row has been seen, so the
// offsets buffer first holds the source rows, which are then replaced in place as the bytes are copied.
#include <mutex>
#include <optional>

#include "base/block.hpp"
#include "base/parallel.hpp"
#include "kernels/cache_size.hpp"
#include "kernels/fetch.hpp"
#include "kernels/gather_layouts.hpp"

namespace condjoin {
namespace {

using Place = ChunkFinder::Place;

template <class Offset>
class TextGather final : public Gather {
 public:
  TextGather(const Column& source, size_t size, bool padded)
      : Gather(source, size, padded), offsets_(size + 1) {
    offsets_[0] = 0;
    size_t bytes = 0;
    for (const Chunk& chunk : source.chunks()) {
      data_.push_back({static_cast<const char*>(chunk.buffers[2]),
                       chunk.length ? static_cast<size_t>(chunk.value<Offset>(chunk.length)) : 0});
      bytes += chunk.length ? data_.back().size() - chunk.value<Offset>(0) : 0;
    }
    if (data_.empty()) data_.emplace_back();  // for padding
    fits_ = bytes <= static_cast<size_t>(std::numeric_limits<Offset>::max());
  }

  // Where nearly every row is kept, whole runs of them are copied.
  bool write_where(size_t at, size_t first, std::span<const uint64_t> words, size_t count) override {
    const size_t rows = 64 * words.size();
    const bool runs_are_long = count >= rows - rows / kLeastMeanRun;
    if (source_.may_have_nulls() || !fits_ || !runs_are_long || first + rows > source_.size()) return false;
    Segment segment{.at = at, .rows = count, .first_row = first, .words = words};
    for_each_run(segment, [&](const Chunk& chunk, size_t from, size_t length, size_t) {
      segment.bytes += chunk.value<Offset>(from + length) - chunk.value<Offset>(from);
    });
    const std::lock_guard lock(mutex_);
    segments_.push_back(segment);
    return true;
  }

 private:
  static constexpr size_t kPrefetchAhead = 48;
  static constexpr size_t kLeastMeanRun = 32;

  // What one call of write or write_where asked for. Its bytes are copied once all calls are known.
  struct Segment {
    size_t at;
    size_t rows;
    size_t bytes = 0;
    size_t first_byte = 0;
    // Only from write_where.
    size_t first_row = 0;
    std::span<const uint64_t> words;
  };

  // for_each_span on each run of a segment's set bits.
  template <class Visit>
  void for_each_run(const Segment& segment, const Visit& visit) const {
    size_t begin = segment.first_row;
    const auto end_run = [&](size_t end) {
      if (end > begin) source_.for_each_span(begin, end - begin, visit);
      begin = end + 1;
    };
    for (size_t i = 0; i < segment.words.size(); ++i)
      for_each_bit(~segment.words[i], [&](uint32_t bit) { end_run(segment.first_row + 64 * i + bit); });
    end_run(segment.first_row + 64 * segment.words.size());
  }

  void copy_runs(const Segment& segment, char* bytes) {
    Offset* ends = &offsets_[segment.at + 1];
    auto written = static_cast<Offset>(segment.first_byte);
    for_each_run(segment, [&](const Chunk& chunk, size_t from, size_t length, size_t) {
      const Offset begin = chunk.value<Offset>(from), shift = written - begin;
      const void* offsets = chunk.buffers[1];
      for (size_t i = 0, next = chunk.offset + from + 1; i < length; ++i)
        ends[i] = load_at<Offset>(offsets, next + i) + shift;
      ends += length;
      std::copy_n(static_cast<const char*>(chunk.buffers[2]) + begin, ends[-1] - written, bytes + written);
      written = ends[-1];
    });
  }

  // Where the values of a block lie in their chunks' data. Padding is empty, and in any chunk.
  struct Located {
    Offset begins[kBlockRows], ends[kBlockRows];
    // One for all, or else one for each.
    std::optional<size_t> chunk;
    uint32_t chunks[kBlockRows];
  };

  void locate(std::span<const Row> rows, Located& out) const {
    Row scratch[kBlockRows];
    if (const auto [chunk, positions] = finder_.in_one_chunk(rows, scratch); chunk) {
      const char* offsets = static_cast<const char*>(chunk->buffers[1]) + chunk->offset * sizeof(Offset);
      out.chunk = chunk - source_.chunks().data();
      if (padded_) {
        fetch_padded(offsets, chunk->length, positions, Offset{0}, out.begins);
        return fetch_padded(offsets + sizeof(Offset), kInCache, positions, Offset{0}, out.ends);
      }
      fetch(offsets, chunk->length, positions, out.begins);
      return fetch(offsets + sizeof(Offset), kInCache, positions, out.ends);
    }
    static constexpr Offset kEmpty[2] = {};
    const char* offsets[kBlockRows];
    finder_.for_each(
        rows, padded_,
        [&](size_t i, const Place& place, size_t from) {
          offsets[i] = static_cast<const char*>(place.values) + from * sizeof(Offset);
          out.chunks[i] = place.chunk;
          __builtin_prefetch(offsets[i]);
        },
        [&](size_t i) {
          offsets[i] = reinterpret_cast<const char*>(kEmpty);
          out.chunks[i] = 0;
        });
    for (size_t i = 0; i < rows.size(); ++i) {
      out.begins[i] = load_at<Offset>(offsets[i], 0);
      out.ends[i] = load_at<Offset>(offsets[i], 1);
    }
  }

  void write_values(size_t at, std::span<const Row> rows) override {
    size_t bytes = 0;
    for_each_block(0, rows.size(), [&](size_t begin, size_t count) {
      Located values;
      locate(rows.subspan(begin, count), values);
      for (size_t i = 0; i < count; ++i) bytes += values.ends[i] - values.begins[i];
    });
    std::ranges::copy(rows, &offsets_[at + 1]);
    const std::lock_guard lock(mutex_);
    segments_.push_back({at, rows.size(), bytes});
  }

  std::vector<Chunk> finish_values(Chunk chunk) override {
    std::ranges::sort(segments_, {}, &Segment::at);
    size_t total = 0;
    for (Segment& segment : segments_) {
      segment.first_byte = total;
      total += segment.bytes;
    }
    require_memory(total, source_);
    if (total > static_cast<size_t>(std::numeric_limits<Offset>::max())) {
      return take_halves(std::vector<Row>(offsets_.begin() + 1, offsets_.end()));
    }
    Buffer<char> bytes(total);
    parallel_tasks(segments_.size(),
                   [&](size_t task, size_t) { copy_segment(segments_[task], bytes.data()); });
    chunk.adopt(std::move(offsets_));
    chunk.adopt(std::move(bytes));
    return {std::move(chunk)};
  }

  // A block's values are first located, and then copied, so that their cache misses overlap.
  void copy_segment(const Segment& segment, char* bytes) {
    if (!segment.words.empty()) return copy_runs(segment, bytes);
    size_t written = segment.first_byte;
    const size_t end = written + segment.bytes;
    for_each_block(0, segment.rows, [&](size_t done, size_t count) {
      Offset* offsets = &offsets_[segment.at + done + 1];
      Row rows[kBlockRows];
      std::copy_n(offsets, count, rows);
      Located values;
      locate({rows, count}, values);
      Offset size_bits = 0;
      for (size_t i = 0; i < count; ++i) size_bits |= values.ends[i] - values.begins[i];
      const Target target{bytes, written, end, offsets};
      written = size_bits < 16   ? copy_block<16>(values, count, target)
                : size_bits < 32 ? copy_block<32>(values, count, target)
                                 : copy_block<64>(values, count, target);
    });
  }

  struct Target {
    char* bytes;
    size_t written, room_end;
    Offset* ends;
  };

  template <size_t kMoved>
  size_t copy_block(const Located& values, size_t count, Target target) const {
    if (values.chunk)
      return copy_values<kMoved>(values, count, target,
                                 [data = data_[*values.chunk]](size_t) { return data; });
    return copy_values<kMoved>(values, count, target,
                               [&values, data = data_.data()](size_t i) { return data[values.chunks[i]]; });
  }

  // A value of up to kMoved bytes is copied with one move of that size, where both buffers have room for it.
  // Sets where each value ends, and returns the last end.
  template <size_t kMoved, class DataOf>
  static size_t copy_values(const Located& values, size_t count, Target target, DataOf data_of) {
    auto [bytes, written, room_end, ends] = target;
    for (size_t i = 0; i < count; ++i) {
      if (const size_t soon = i + kPrefetchAhead; soon < count) {
        __builtin_prefetch(data_of(soon).data() + values.begins[soon]);
        if constexpr (kMoved > 16) __builtin_prefetch(data_of(soon).data() + values.ends[soon]);
      }
      const std::string_view from = data_of(i);
      const size_t begin = values.begins[i], size = values.ends[i] - begin;
      if (size <= kMoved && begin + kMoved <= from.size() && written + kMoved <= room_end) [[likely]] {
        std::memcpy(bytes + written, from.data() + begin, kMoved);
      } else {
        std::copy_n(from.data() + begin, size, bytes + written);
      }
      written += size;
      ends[i] = static_cast<Offset>(written);
    }
    return written;
  }

  Buffer<Offset> offsets_;
  std::vector<std::string_view> data_;
  bool fits_;  // whether one chunk's offsets can span the whole source, and so any subset
  std::mutex mutex_;
  std::vector<Segment> segments_;
};

}  // namespace

std::unique_ptr<Gather> make_text_gather(const Column& source, size_t size, bool padded) {
  if (source.type().layout == Layout::offsets32)
    return std::make_unique<TextGather<int32_t>>(source, size, padded);
  return std::make_unique<TextGather<int64_t>>(source, size, padded);
}

}  // namespace condjoin
