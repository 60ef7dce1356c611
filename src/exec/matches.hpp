// The pairs of a join, held compactly between finding them and gathering the result.
#pragma once

#include "index/listing.hpp"
#include "index/prober.hpp"

namespace condjoin {

// The matches of every left row, each section of rows in the smallest of three forms.
class Matches {
 public:
  enum class Form {
    list,      // right rows, in the result's order: 4 bytes a pair
    runs,      // stretches of the index: 8 bytes each
    mask,      // a bit for each position between a row's first and last match
    deferred,  // nothing: the memory was needed, so the rows are probed again when they are read
  };

  struct Policy {
    // Chunks are deferred while the stored bytes exceed `bytes` plus `bytes_per_pair` for each pair found.
    size_t bytes = SIZE_MAX;
    double bytes_per_pair = 0;
    // Lists are quickest to read, so short ones are kept even where another form is smaller.
    bool prefers_lists = false;
    // Called with the pairs found so far; throws to stop.
    std::function<void(uint64_t)> watch;
  };

  Matches(std::shared_ptr<const Prober> prober, const Policy& policy);
  // At most one match a left row; kNoRow for none.
  explicit Matches(std::span<const Row> picks);
  // Gets the right rows of the left rows from `first_row` on, one's after another's, and how many each has.
  using AddLists = std::function<void(size_t first_row, std::span<const uint32_t> counts,
                                      std::span<const Row> rows, size_t worker)>;
  // Lists that stay in their own order. `find` adds every left row once. `watch` is as in a Policy.
  Matches(size_t left_rows, const std::function<void(uint64_t)>& watch,
          const std::function<void(const AddLists&)>& find);

  uint64_t pairs() const { return pairs_; }
  std::span<const uint32_t> counts() const { return counts_; }
  size_t bytes() const;
  size_t sections_in(Form form) const;

  // Left rows that are read together, and where their pairs start among all that were asked for.
  struct Part {
    size_t section;
    size_t begin, end;
    uint64_t at;
    size_t size;
  };
  // Covers the left rows [begin, end). If `padded`, a row without matches counts as one pair, with kNoRow.
  std::vector<Part> parts(size_t begin, size_t end, bool padded) const;
  static uint64_t total(std::span<const Part> parts) {
    return parts.empty() ? 0 : parts.back().at + parts.back().size;
  }

  // Calls use(at, left rows, right rows) for each part, in parallel.
  void read(std::span<const Part> parts, bool padded,
            const std::function<void(uint64_t, std::span<const Row>, std::span<const Row>)>& use) const;

  // Fills both with the pairs from position `first` of the promised order.
  void copy_pairs(uint64_t first, std::span<int64_t> left, std::span<int64_t> right) const;

  // Left row i matches positions[starts[i]] up to positions[ends[i]].
  struct Blocks {
    Buffer<int64_t> starts, ends, positions;
  };
  // `check` gets the number of positions before they are allocated.
  Blocks blocks(const std::function<void(uint64_t)>& check) const;

 private:
  struct Section {
    size_t begin, end;
    uint64_t pairs = 0;
    size_t unmatched = 0;
    Form form = Form::deferred;
    const uint32_t* data = nullptr;
    uint64_t pairs_before = 0;
  };
  class Builder;
  class Reader;

  void number_pairs();

  Buffer<uint32_t> counts_;
  std::vector<Section> sections_;
  std::vector<Buffer<uint32_t>> storage_;
  uint64_t pairs_ = 0;
  std::shared_ptr<const RowOrder> order_;  // unless every section is a list
  std::shared_ptr<const Prober> prober_;   // if any is deferred
};

}  // namespace condjoin
