// Strings and binaries with offsets. Their total size is unknown until every row has been seen, so the
// offsets buffer first holds the source rows, which are then replaced in place as the bytes are copied.
#include <mutex>

#include "base/parallel.hpp"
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
  // A value this short is copied with one fixed-size move, or two, where both buffers have room for it.
  static constexpr size_t kFixedCopyBytes = 32;
  static constexpr size_t kBatchRows = 256;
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

  void write_values(size_t at, std::span<const Row> rows) override {
    size_t bytes = 0;
    finder_.for_each(
        rows, padded_,
        [&](size_t, const Place& place, size_t from) {
          bytes += load_at<Offset>(place.values, from + 1) - load_at<Offset>(place.values, from);
        },
        [](size_t) {});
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

  // A batch's values are first located and prefetched, and then copied, so that their cache misses overlap.
  void copy_segment(const Segment& segment, char* bytes) {
    if (!segment.words.empty()) return copy_runs(segment, bytes);
    struct Value {
      const char* data;
      size_t size;
      size_t readable;  // bytes from `data` to the end of its buffer
    };
    size_t written = segment.first_byte;
    const size_t end = written + segment.bytes;
    for (size_t done = 0; done < segment.rows; done += kBatchRows) {
      const size_t count = std::min(kBatchRows, segment.rows - done);
      Offset* offsets = &offsets_[segment.at + done + 1];
      Row rows[kBatchRows];
      Value values[kBatchRows];
      std::copy_n(offsets, count, rows);
      finder_.for_each(
          {rows, count}, padded_,
          [&](size_t i, const Place& place, size_t from) {
            const size_t begin = load_at<Offset>(place.values, from);
            const std::string_view data = data_[place.chunk];
            values[i] = {data.data() + begin, load_at<Offset>(place.values, from + 1) - begin,
                         data.size() - begin};
            __builtin_prefetch(values[i].data);
            __builtin_prefetch(values[i].data + values[i].size);
          },
          [&](size_t i) { values[i] = {}; });
      for (size_t i = 0; i < count; ++i) {
        const Value& value = values[i];
        const size_t room = std::min(value.readable, end - written);
        if (value.size <= kFixedCopyBytes && room >= kFixedCopyBytes) {
          std::memcpy(bytes + written, value.data, kFixedCopyBytes);
        } else if (value.size <= 2 * kFixedCopyBytes && room >= 2 * kFixedCopyBytes) {
          std::memcpy(bytes + written, value.data, 2 * kFixedCopyBytes);
        } else {
          std::copy_n(value.data, value.size, bytes + written);
        }
        written += value.size;
        offsets[i] = static_cast<Offset>(written);
      }
    }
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
