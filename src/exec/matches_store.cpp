// Runs are stored as (begin, length) in order of left row, and a row's end where its count is reached. A mask
// is a matched row's first position, its number of words, and the words.
#include <atomic>

#include "exec/matches.hpp"

namespace condjoin {
namespace {

constexpr size_t kPreferredListLength = 32;
constexpr size_t kKernelOverrun = 32;  // words that listing may write past a section's end

// Hands out words from blocks that grow up to a huge page: fast, or if `frugal` so that little is left
// unused.
class WordArena {
 public:
  uint32_t* take(size_t words, bool frugal) {
    if (blocks.empty() || used_ + words > blocks.back().size()) {
      const size_t size = std::max(words, std::min(frugal ? taken_ / 8 : 4 * taken_, kBlockWords));
      blocks.emplace_back(size);
      used_ = 0;
    }
    taken_ += words;
    return &blocks.back()[std::exchange(used_, used_ + words)];
  }

  std::vector<Buffer<uint32_t>> blocks;

 private:
  static constexpr size_t kBlockWords = ((size_t{2} << 20) - kBufferSlack) / sizeof(uint32_t);
  static_assert(kKernelOverrun * sizeof(uint32_t) <= kBufferSlack);
  size_t used_ = 0, taken_ = 0;
};

// Calls visit(a row's pieces, its first position, the words that span its matches) for each matched row.
template <class Visit>
void for_each_span(std::span<const Piece> pieces, const Visit& visit) {
  for (size_t first = 0, next = 0; first < pieces.size(); first = next) {
    size_t begin = SIZE_MAX, end = 0;
    for (; next < pieces.size() && pieces[next].row() == pieces[first].row(); ++next) {
      begin = std::min<size_t>(begin, pieces[next].begin);
      end = std::max(end, pieces[next].end());
    }
    visit(pieces.subspan(first, next - first), begin, ceil_div(end - begin, 32));
  }
}

void set_bits(uint32_t* words, size_t at, uint64_t bits) {
  words += at / 32;
  for (UInt128 rest = UInt128{bits} << at % 32; rest != 0; rest >>= 32)
    *words++ |= static_cast<uint32_t>(rest);
}

void store_masks(std::span<const Piece> pieces, uint32_t* out) {
  for_each_span(pieces, [&](std::span<const Piece> own, size_t begin, size_t words) {
    *out++ = begin;
    *out++ = words;
    std::fill_n(out, words, 0);
    for (const Piece& piece : own) {
      if (!piece.is_run()) set_bits(out, piece.begin - begin, piece.content);
      for (size_t done = 0; piece.is_run() && done < piece.content; done += 64)
        set_bits(out, piece.begin - begin + done, low_bits(piece.content - done));
    }
    out += words;
  });
}

// Whether a piece's first match directly follows the last match of the piece before it.
bool continues(const Piece* piece, const Piece* first) {
  return piece != first && piece[-1].row() == piece->row() && piece[-1].end() == piece->begin &&
         (piece->is_run() || (piece->content & 1) != 0);
}

size_t count_runs(std::span<const Piece> pieces) {
  size_t runs = 0;
  for (const Piece& piece : pieces)
    runs += (piece.is_run() ? 1 : std::popcount(piece.content & ~(piece.content << 1))) -
            continues(&piece, pieces.data());
  return runs;
}

void store_runs(std::span<const Piece> pieces, uint32_t* out) {
  for (const Piece& piece : pieces) {
    bool extends = continues(&piece, pieces.data());
    const auto add = [&](size_t begin, size_t length) {
      if (std::exchange(extends, false)) return (void)(out[-1] += length);
      *out++ = begin;
      *out++ = length;
    };
    if (piece.is_run()) add(piece.begin, piece.content);
    for (uint64_t bits = piece.is_run() ? 0 : piece.content; bits != 0; bits = without_lowest_run(bits)) {
      add(piece.begin + std::countr_zero(bits), std::countr_one(bits >> std::countr_zero(bits)));
    }
  }
}

}  // namespace

class Matches::Builder {
 public:
  Builder(Matches& matches, const Policy& policy) : matches_(matches), policy_(policy) {}

  void add(std::span<const Piece> pieces, size_t begin, size_t end, size_t worker) {
    const std::span<uint32_t> counts(&matches_.counts_[begin], end - begin);
    count_by_row(pieces, begin, counts);
    Section section = counted_section(begin, end);
    const uint64_t found = note_pairs(section.pairs);

    const auto [words, form] = smallest_form(pieces, section);
    Worker& own = workers_[worker];
    if (words == 0 ||
        4.0 * static_cast<double>(words_ + words) <=
            static_cast<double>(policy_.bytes) + policy_.bytes_per_pair * static_cast<double>(found)) {
      words_ += words;
      uint32_t* data = own.arena.take(words, !policy_.prefers_lists);
      if (form == Form::list) own.lister.list(pieces, counts, section.pairs, *matches_.order_, data);
      if (form == Form::runs) store_runs(pieces, data);
      if (form == Form::mask) store_masks(pieces, data);
      section.form = form;
      section.data = data;
    }
    own.sections.push_back(section);
  }

  void add_lists(size_t begin, std::span<const uint32_t> counts, std::span<const Row> rows, size_t worker) {
    std::ranges::copy(counts, &matches_.counts_[begin]);
    Section section = counted_section(begin, begin + counts.size());
    note_pairs(section.pairs);
    uint32_t* data = workers_[worker].arena.take(rows.size(), false);
    std::ranges::copy(rows, data);
    section.form = Form::list;
    section.data = data;
    workers_[worker].sections.push_back(section);
  }

  void finish() {
    for (size_t worker = 0; worker < thread_count(); ++worker) {
      std::ranges::copy(workers_[worker].sections, std::back_inserter(matches_.sections_));
      std::ranges::move(workers_[worker].arena.blocks, std::back_inserter(matches_.storage_));
    }
    std::ranges::sort(matches_.sections_, {}, &Section::begin);
    matches_.number_pairs();
  }

 private:
  struct Worker {
    WordArena arena;
    RowLister lister;
    std::vector<Section> sections;
  };

  Section counted_section(size_t begin, size_t end) const {
    Section section{begin, end};
    for (const uint32_t count : matches_.counts().subspan(begin, end - begin)) {
      section.pairs += count;
      section.unmatched += count == 0;
    }
    return section;
  }

  // Returns the pairs so far.
  uint64_t note_pairs(uint64_t more) {
    const uint64_t found = pairs_ += more;
    if (policy_.watch) policy_.watch(found);
    return found;
  }

  std::pair<size_t, Form> smallest_form(std::span<const Piece> pieces, const Section& section) const {
    const std::pair list(section.pairs, Form::list);
    if (policy_.prefers_lists && section.pairs <= kPreferredListLength * (section.end - section.begin))
      return list;
    size_t mask_words = 0;
    for_each_span(pieces, [&](std::span<const Piece>, size_t, size_t words) { mask_words += 2 + words; });
    using Sized = std::pair<size_t, Form>;
    // Of equal sizes the first wins, which is the quickest to read.
    return std::min({Sized(list), Sized(2 * count_runs(pieces), Form::runs), Sized(mask_words, Form::mask)},
                    [](const Sized& a, const Sized& b) { return a.first < b.first; });
  }

  Matches& matches_;
  const Policy& policy_;
  PerWorker<Worker> workers_;
  std::atomic<uint64_t> pairs_ = 0, words_ = 0;
};

Matches::Matches(std::shared_ptr<const Prober> prober, const Policy& policy)
    : counts_(prober->left_rows), order_(prober->order) {
  Builder builder(*this, policy);
  prober->probe_all(Goal::all, [&](std::span<const Piece> pieces, size_t begin, size_t end, size_t worker) {
    builder.add(pieces, begin, end, worker);
  });
  builder.finish();
  if (sections_in(Form::deferred) > 0) prober_ = std::move(prober);
  if (sections_in(Form::list) == sections_.size()) order_.reset();
}

Matches::Matches(std::span<const Row> picks)
    : counts_(picks.size()), sections_(ceil_div(picks.size(), kBlockRows)) {
  Row* stored = storage_.emplace_back(picks.size()).data();
  parallel_blocks(picks.size(), [&](size_t begin, size_t count) {
    size_t pairs = 0;
    for (size_t row = begin; row < begin + count; ++row) {
      stored[begin + pairs] = picks[row];
      pairs += counts_[row] = picks[row] != kNoRow;
    }
    sections_[begin / kBlockRows] = {begin, begin + count, pairs, count - pairs, Form::list, stored + begin};
  });
  number_pairs();
}

Matches::Matches(size_t left_rows, const std::function<void(uint64_t)>& watch,
                 const std::function<void(const AddLists&)>& find)
    : counts_(left_rows) {
  const Policy policy{.watch = watch};
  Builder builder(*this, policy);
  find([&](size_t first_row, std::span<const uint32_t> counts, std::span<const Row> rows, size_t worker) {
    builder.add_lists(first_row, counts, rows, worker);
  });
  builder.finish();
}

void Matches::number_pairs() {
  for (Section& section : sections_) section.pairs_before = std::exchange(pairs_, pairs_ + section.pairs);
}

size_t Matches::bytes() const {
  size_t total = counts_.bytes() + sections_.size() * sizeof(Section) + (order_ ? order_->rows.bytes() : 0);
  for (const auto& block : storage_) total += block.bytes();
  return total;
}

size_t Matches::sections_in(Form form) const { return std::ranges::count(sections_, form, &Section::form); }

}  // namespace condjoin
