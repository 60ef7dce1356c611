#include <map>
#include <numeric>

#include "exec/matches.hpp"

namespace condjoin {
namespace {

// A part's rows and the columns gathered from them stay in the second cache.
constexpr size_t kPartPairs = 16384;

}  // namespace

// One thread's scratch memory.
class Matches::Reader {
 public:
  // The pieces of the left rows [begin, end) of a chunk that is not a list.
  std::span<const Piece> pieces(const Matches& matches, const Chunk& chunk, size_t begin, size_t end) {
    pieces_.clear();
    if (chunk.form == Form::deferred) {
      matches.prober_->probe(begin, end, Goal::all, workspace_,
                             [&](std::span<const Piece> found, size_t, size_t) {
                               pieces_.insert(pieces_.end(), found.begin(), found.end());
                             });
      return pieces_;
    }
    // Parts of one chunk are mostly read one after another.
    if (&chunk != chunk_ || begin < next_row_)
      std::tie(chunk_, next_row_, next_) = std::tuple(&chunk, chunk.begin, chunk.data);
    for (; next_row_ < end; ++next_row_) {
      for (size_t rest = matches.counts_[next_row_]; rest > 0;) {
        const uint32_t position = *next_++, size = *next_++;
        rest = chunk.form == Form::runs ? rest - size : 0;
        if (next_row_ >= begin)
          chunk.form == Form::runs ? pieces_.push_back(Piece::run(next_row_, position, size))
                                   : add_words(position, size);
        if (chunk.form == Form::mask) next_ += size;
      }
    }
    return pieces_;
  }

  std::span<const Row> right_rows(const Matches& matches, const Part& part) {
    const Chunk& chunk = matches.chunks_[part.chunk];
    const auto counts = matches.counts().subspan(part.begin, part.end - part.begin);
    const bool whole = part.end - part.begin == chunk.end - chunk.begin;
    const size_t total = whole ? chunk.pairs : std::reduce(counts.begin(), counts.end(), size_t{0});
    if (chunk.form == Form::list)
      return {chunk.data + std::reduce(&matches.counts_[chunk.begin], counts.data(), size_t{0}), total};
    right_.grow(total);
    lister_.list(pieces(matches, chunk, part.begin, part.end), counts, total, *matches.order_, right_.data());
    return {right_.data(), total};
  }

  std::pair<std::span<const Row>, std::span<const Row>> pairs(const Matches& matches, const Part& part,
                                                              bool padded) {
    const std::span<const Row> right = right_rows(matches, part);
    left_.grow(part.size);
    repeat_rows(matches.counts().subspan(part.begin, part.end - part.begin), part.begin, padded, part.size,
                left_.data());
    if (right.size() == part.size) return {{left_.data(), part.size}, right};
    padded_.grow(part.size);
    // Reads no further than the last match, after which another thread may own the memory.
    const Row none = kNoRow, *next = right.empty() ? &none : right.data(),
              *last = right.empty() ? next : &right.back();
    for (size_t i = 0; i < part.size; ++i) {
      const bool matched = matches.counts_[left_[i]] != 0;
      padded_[i] = *std::min(next, last) | (Row{matched} - 1);
      next += matched;
    }
    return {{left_.data(), part.size}, {padded_.data(), part.size}};
  }

 private:
  void add_words(size_t position, size_t words) {
    const size_t old_size = pieces_.size();
    pieces_.resize(old_size + words / 2 + 1);
    Piece* out = &pieces_[old_size];
    for (size_t i = 0; i < words; i += 2) {
      *out = Piece::word(next_row_, position + 32 * i,
                         i + 1 < words ? load_at<uint64_t>(next_ + i, 0) : next_[i]);
      out += out->content != 0;
    }
    pieces_.resize(out - pieces_.data());
  }

  std::vector<Piece> pieces_;
  const Chunk* chunk_ = nullptr;
  size_t next_row_ = 0;
  const uint32_t* next_ = nullptr;
  Prober::Workspace workspace_;
  RowLister lister_;
  Buffer<Row> left_, right_, padded_;
};

std::vector<Matches::Part> Matches::parts(size_t begin, size_t end, bool padded) const {
  std::vector<Part> parts;
  uint64_t at = 0;
  const auto add = [&](size_t chunk, size_t first, size_t last, size_t size) {
    if (size > 0) parts.push_back({chunk, first, last, std::exchange(at, at + size), size});
  };
  for (size_t c = std::ranges::upper_bound(chunks_, begin, {}, &Chunk::end) - chunks_.begin();
       c < chunks_.size() && chunks_[c].begin < end; ++c) {
    const Chunk& chunk = chunks_[c];
    size_t first = std::max(begin, chunk.begin), size = chunk.pairs + (padded ? chunk.unmatched : 0);
    const size_t last = std::min(end, chunk.end);
    if (last - first < chunk.end - chunk.begin || size > kPartPairs) {
      size = 0;
      for (size_t row = first; row < last; ++row) {
        const size_t count = std::max<size_t>(counts_[row], padded);
        if (size + count > kPartPairs) add(c, std::exchange(first, row), row, std::exchange(size, 0));
        size += count;
      }
    }
    add(c, first, last, size);
  }
  return parts;
}

void Matches::read(
    std::span<const Part> parts, bool padded,
    const std::function<void(uint64_t, std::span<const Row>, std::span<const Row>)>& use) const {
  PerWorker<Reader> readers;
  parallel_tasks(parts.size(), [&](size_t task, size_t worker) {
    const auto [left, right] = readers[worker].pairs(*this, parts[task], padded);
    use(parts[task].at, left, right);
  });
}

void Matches::copy_pairs(uint64_t first, std::span<int64_t> left, std::span<int64_t> right) const {
  if (left.empty()) return;
  // The row that holds a pair, and the pairs before that row.
  const auto locate = [&](uint64_t pair) {
    const Chunk& chunk = *(std::ranges::upper_bound(chunks_, pair, {}, &Chunk::pairs_before) - 1);
    std::pair found(chunk.begin, chunk.pairs_before);
    while (found.second + counts_[found.first] <= pair) found.second += counts_[found.first++];
    return found;
  };
  const auto [first_row, before] = locate(first);
  const uint64_t skipped = first - before, end = skipped + left.size();
  read(parts(first_row, locate(first + left.size() - 1).first + 1, false), false,
       [&](uint64_t at, std::span<const Row> left_rows, std::span<const Row> right_rows) {
         const uint64_t from = std::max(at, skipped), count = std::min(at + left_rows.size(), end) - from;
         std::copy_n(&left_rows[from - at], count, &left[from - skipped]);
         std::copy_n(&right_rows[from - at], count, &right[from - skipped]);
       });
}

// A row that is one run points into the index's own rows. So does one that is the two ends of a stretch, as
// under
// `!=`, once that stretch is written twice in a row. Any other row gets a list of its own.
Matches::Blocks Matches::blocks(const std::function<void(uint64_t)>& check) const {
  Blocks blocks{Buffer<int64_t>(counts_.size(), -1), Buffer<int64_t>(counts_.size())};
  const size_t shared = forms()[static_cast<size_t>(Form::runs)] > 0 ? order_->size : 0;
  uint64_t size = shared, doubled_size = 0;
  std::map<std::pair<size_t, size_t>, uint64_t> doubled;
  Reader reader;
  for (const Chunk& chunk : chunks_) {
    const auto runs = chunk.form == Form::runs ? reader.pieces(*this, chunk, chunk.begin, chunk.end)
                                               : std::span<const Piece>();
    for (size_t i = 0; i < runs.size(); ++i) {
      const Row row = runs[i].row();
      if (runs[i].count() == counts_[row]) blocks.starts[row] = runs[i].begin;
      if (i == 0 || runs[i - 1].row() != row || runs[i - 1].count() + runs[i].count() != counts_[row] ||
          runs[i - 1].begin > runs[i].begin)
        continue;
      const std::pair<size_t, size_t> stretch(runs[i - 1].begin, runs[i].end());
      if (!doubled.contains(stretch) && doubled_size < 2 * shared) {
        doubled[stretch] =
            size + std::exchange(doubled_size, doubled_size + 2 * (stretch.second - stretch.first));
      }
      if (const auto found = doubled.find(stretch); found != doubled.end())
        blocks.starts[row] = found->second + runs[i].begin - stretch.first;
    }
  }
  const uint64_t own_from = size += doubled_size;
  for (size_t row = 0; row < counts_.size(); ++row) {
    if (blocks.starts[row] < 0) blocks.starts[row] = std::exchange(size, size + counts_[row]);
    blocks.ends[row] = blocks.starts[row] + counts_[row];
  }
  check(size);
  blocks.positions = Buffer<int64_t>(size);
  for (size_t position = 0; position < shared; ++position)
    blocks.positions[position] = order_->row_at(position);
  for (const auto& [stretch, at] : doubled) {
    const std::span<const int64_t> rows(&blocks.positions[stretch.first], &blocks.positions[stretch.second]);
    std::ranges::copy(rows, std::ranges::copy(rows, &blocks.positions[at]).out);
  }
  const auto has_own_list = [&](size_t row) {
    return counts_[row] > 0 && static_cast<uint64_t>(blocks.starts[row]) >= own_from;
  };
  std::vector<Part> listed;
  for (size_t begin = 0, end = 0; begin < counts_.size(); begin = ++end) {
    while (end < counts_.size() && (has_own_list(end) || counts_[end] == 0)) ++end;
    for (Part part : parts(begin, end, false)) {
      part.at += blocks.starts[begin];
      listed.push_back(part);
    }
  }
  read(listed, false, [&](uint64_t at, std::span<const Row>, std::span<const Row> right) {
    std::ranges::copy(right, &blocks.positions[at]);
  });
  return blocks;
}

}  // namespace condjoin
