// Reads stored matches back as pairs of rows, in the promised order: by left row, and then by right row.
// matches_store.cpp describes how each form is laid out.
#include <map>
#include <numeric>

#include "exec/matches.hpp"

namespace condjoin {
namespace {

// A part's rows and the columns gathered from them stay in the second cache.
constexpr size_t kPartPairs = 16384;
// A mask is stored in words of this many bits.
constexpr size_t kMaskWordBits = 32;
// In `blocks`, the start of a row that has no place yet.
constexpr int64_t kUnplaced = -1;

// For `blocks`: the stretches of an index that are written twice in a row. The two ends of such a stretch are
// then one slice, which starts in the first copy and ends in the second:
//
//     a b c d e a b c d e      the matches {a, b} and {e}
//             |---|
class DoubledStretches {
 public:
  // The copies go after the index's own `index_size` positions.
  explicit DoubledStretches(size_t index_size) : index_size_(index_size) {}

  // Where the slice of two runs starts, or kUnplaced. No stretch is added once the copies take twice the size
  // of the index, so they never take over four times that.
  int64_t place(const Piece& head, const Piece& tail) {
    const Stretch stretch(head.begin, tail.end());
    auto found = starts_.find(stretch);
    if (found == starts_.end()) {
      if (size_ >= 2 * index_size_) return kUnplaced;
      found = starts_.emplace(stretch, index_size_ + size_).first;
      size_ += 2 * (stretch.second - stretch.first);
    }
    return static_cast<int64_t>(found->second + (tail.begin - head.begin));
  }

  size_t size() const { return size_; }

  // `positions` has the index's own rows already.
  void write(int64_t* positions) const {
    for (const auto& [stretch, start] : starts_) {
      const std::span<const int64_t> rows(positions + stretch.first, positions + stretch.second);
      std::ranges::copy(rows, positions + start);
      std::ranges::copy(rows, positions + start + rows.size());
    }
  }

 private:
  using Stretch = std::pair<size_t, size_t>;  // its begin and its end
  size_t index_size_;
  size_t size_ = 0;
  std::map<Stretch, size_t> starts_;
};

}  // namespace

// One thread's scratch memory.
class Matches::Reader {
 public:
  // The pieces of the left rows [begin, end) of a section that is not a list.
  std::span<const Piece> pieces(const Matches& matches, const Section& section, size_t begin, size_t end) {
    pieces_.clear();
    if (section.form == Form::deferred) {
      matches.prober_->probe(begin, end, Goal::all, workspace_,
                             [&](std::span<const Piece> found, size_t, size_t) {
                               pieces_.insert(pieces_.end(), found.begin(), found.end());
                             });
      return pieces_;
    }
    // A row's place in the data is known only by walking the rows before it. Parts of one section are mostly
    // read one after another, so the walk goes on from where it stopped.
    if (&section != section_ || begin < next_row_) {
      section_ = &section;
      next_row_ = section.begin;
      next_ = section.data;
    }
    for (; next_row_ < end; ++next_row_) {
      const bool is_wanted = next_row_ >= begin;
      for (size_t unread = matches.counts_[next_row_]; unread > 0;) {
        const uint32_t position = *next_++;
        const uint32_t size = *next_++;  // positions of a run, or words of a mask
        if (section.form == Form::runs) {
          if (is_wanted) pieces_.push_back(Piece::run(next_row_, position, size));
          unread -= size;
        } else {
          if (is_wanted) add_words(position, size);
          next_ += size;
          unread = 0;
        }
      }
    }
    return pieces_;
  }

  // The part's matches, without padding. A list is read where it lies.
  std::span<const Row> right_rows(const Matches& matches, const Part& part) {
    const Section& section = matches.sections_[part.section];
    const auto counts = matches.counts().subspan(part.begin, part.end - part.begin);
    const bool whole = part.end - part.begin == section.end - section.begin;
    const size_t total = whole ? section.pairs : std::reduce(counts.begin(), counts.end(), size_t{0});
    if (section.form == Form::list) {
      const size_t skipped = std::reduce(&matches.counts_[section.begin], counts.data(), size_t{0});
      return {section.data + skipped, total};
    }
    right_.grow(total);
    lister_.list(pieces(matches, section, part.begin, part.end), counts, total, *matches.order_,
                 right_.data());
    return {right_.data(), total};
  }

  // The part's left rows and right rows, which are valid until the next call.
  std::pair<std::span<const Row>, std::span<const Row>> pairs(const Matches& matches, const Part& part,
                                                              bool padded) {
    const std::span<const Row> right = right_rows(matches, part);
    left_.grow(part.size);
    repeat_rows(matches.counts().subspan(part.begin, part.end - part.begin), part.begin, padded, part.size,
                left_.data());
    if (right.size() == part.size) return {{left_.data(), part.size}, right};
    padded_.grow(part.size);
    // Reads no further than the last match, after which another thread may own the memory.
    const Row none = kNoRow;
    const Row* next = right.empty() ? &none : right.data();
    const Row* last = right.empty() ? next : &right.back();
    for (size_t i = 0; i < part.size; ++i) {
      const bool matched = matches.counts_[left_[i]] != 0;
      // Rows match at random, so this is no branch: without a match it has every bit set, which is kNoRow.
      const Row padding = Row{matched} - 1;
      padded_[i] = *std::min(next, last) | padding;
      next += matched;
    }
    return {{left_.data(), part.size}, {padded_.data(), part.size}};
  }

 private:
  // Makes a piece of each two words of the mask at `next_`, whose first bit is `position`.
  void add_words(size_t position, size_t words) {
    const size_t old_size = pieces_.size();
    pieces_.resize(old_size + words / 2 + 1);
    Piece* out = &pieces_[old_size];
    for (size_t i = 0; i < words; i += 2) {
      const uint64_t bits = i + 1 < words ? load_at<uint64_t>(next_ + i, 0) : next_[i];
      *out = Piece::word(next_row_, position + kMaskWordBits * i, bits);
      out += bits != 0;  // an empty piece is overwritten
    }
    pieces_.resize(out - pieces_.data());
  }

  std::vector<Piece> pieces_;
  // Where the last walk stopped: in which section, before which left row, and at which word of its data.
  const Section* section_ = nullptr;
  size_t next_row_ = 0;
  const uint32_t* next_ = nullptr;
  Prober::Workspace workspace_;
  RowLister lister_;
  Buffer<Row> left_, right_, padded_;
};

// A part lies in one section, and has at most kPartPairs pairs unless it has a single row's. A section that
// is small and wanted whole costs O(1), and any other a step for each row.
std::vector<Matches::Part> Matches::parts(size_t begin, size_t end, bool padded) const {
  std::vector<Part> parts;
  const auto add = [&](size_t section, size_t first, size_t last, size_t size) {
    if (size > 0) parts.push_back({section, first, last, total(parts), size});
  };
  const size_t first_section =
      std::ranges::upper_bound(sections_, begin, {}, &Section::end) - sections_.begin();
  for (size_t c = first_section; c < sections_.size() && sections_[c].begin < end; ++c) {
    const Section& section = sections_[c];
    size_t first = std::max(begin, section.begin);
    const size_t last = std::min(end, section.end);
    const size_t section_size = section.pairs + (padded ? section.unmatched : 0);
    if (first == section.begin && last == section.end && section_size <= kPartPairs) {
      add(c, first, last, section_size);
      continue;
    }
    size_t size = 0;
    for (size_t row = first; row < last; ++row) {
      const size_t count = std::max<size_t>(counts_[row], padded ? 1 : 0);
      if (size + count > kPartPairs) {
        add(c, first, row, size);
        first = row;
        size = 0;
      }
      size += count;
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
    const Section& section = *(std::ranges::upper_bound(sections_, pair, {}, &Section::pairs_before) - 1);
    size_t row = section.begin;
    uint64_t pairs_before = section.pairs_before;
    while (pairs_before + counts_[row] <= pair) pairs_before += counts_[row++];
    return std::pair(row, pairs_before);
  };
  const auto [first_row, before] = locate(first);
  const size_t last_row = locate(first + left.size() - 1).first;
  // Whole rows are read, and of their pairs those in [skipped, end) are copied.
  const uint64_t skipped = first - before, end = skipped + left.size();
  read(parts(first_row, last_row + 1, false), false,
       [&](uint64_t at, std::span<const Row> left_rows, std::span<const Row> right_rows) {
         const uint64_t from = std::max(at, skipped), count = std::min(at + left_rows.size(), end) - from;
         std::copy_n(&left_rows[from - at], count, &left[from - skipped]);
         std::copy_n(&right_rows[from - at], count, &right[from - skipped]);
       });
}

// The positions have three sections, and each left row is a slice of one:
// 1. the index's own rows, for a row that is one run;
// 2. the doubled stretches, for a row that is two runs, as under `!=`;
// 3. a list of its own for each other row.
Matches::Blocks Matches::blocks(const std::function<void(uint64_t)>& check) const {
  Blocks blocks{Buffer<int64_t>(counts_.size(), kUnplaced), Buffer<int64_t>(counts_.size())};
  const bool has_runs = std::ranges::find(sections_, Form::runs, &Section::form) != sections_.end();
  const size_t index_size = has_runs ? order_->size : 0;
  DoubledStretches doubled(index_size);
  Reader reader;
  for (const Section& section : sections_) {
    if (section.form != Form::runs) continue;
    const std::span<const Piece> runs = reader.pieces(*this, section, section.begin, section.end);
    for (size_t i = 0; i < runs.size(); ++i) {
      const Piece& run = runs[i];
      const Row row = run.row();
      if (run.count() == counts_[row]) {
        blocks.starts[row] = run.begin;
      } else if (i > 0 && runs[i - 1].row() == row) {
        const Piece& head = runs[i - 1];
        const bool is_whole_row = head.count() + run.count() == counts_[row];
        if (is_whole_row && head.begin <= run.begin) blocks.starts[row] = doubled.place(head, run);
      }
    }
  }
  const uint64_t own_from = index_size + doubled.size();
  uint64_t size = own_from;
  for (size_t row = 0; row < counts_.size(); ++row) {
    if (blocks.starts[row] == kUnplaced) {
      blocks.starts[row] = static_cast<int64_t>(size);
      size += counts_[row];
    }
    blocks.ends[row] = blocks.starts[row] + counts_[row];
  }

  check(size);
  blocks.positions = Buffer<int64_t>(size);
  for (size_t position = 0; position < index_size; ++position)
    blocks.positions[position] = order_->row_at(position);
  doubled.write(blocks.positions.data());
  const auto has_own_list = [&](size_t row) {
    return counts_[row] > 0 && static_cast<uint64_t>(blocks.starts[row]) >= own_from;
  };
  // The lists of consecutive rows are consecutive too, so each series of such rows is read as one.
  std::vector<Part> listed;
  for (size_t begin = 0, end = 0; begin < counts_.size(); begin = end + 1) {
    end = begin;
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
