#include <numeric>

#include "index/index.hpp"
#include "index/refine.hpp"

namespace condjoin {
namespace {

class ScanIndex final : public Index {
 public:
  ScanIndex(const RightKeys& right, const Ranking* ranking) : right_(right), keys_(right.keys) {
    Buffer<Row> rows;
    if (right.groups.empty() && !ranking) {
      rows = Buffer<Row>(right.rows);
      parallel_blocks(right.rows, [&](size_t begin, size_t count) {
        std::iota(&rows[begin], &rows[begin + count], begin);
      });
    } else {
      rows = !ranking               ? right.sorted()
             : right.groups.empty() ? Buffer<Row>(std::span(ranking->order))
                                    : right.sorted({ranking->ranks.data()}, right.rows);
      keys_ = right.keys.permuted(rows);
    }
    order_ = std::make_shared<RowOrder>(RowOrder{std::move(rows), !ranking});
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override {
    uint32_t begins[kBlockRows], ends[kBlockRows];
    group_ranges(boxes, right_.group_starts, begins, ends);
    Candidates candidates[kBlockRows + 1], *next = candidates;
    for (size_t i = 0; i < boxes.count; ++i) add_candidates(next, i, begins[i], ends[i]);
    refine({candidates, next}, keys_, kNoDimension, boxes, goal, out);
  }

 private:
  const RightKeys& right_;
  KeyColumns keys_;
};

}  // namespace

std::unique_ptr<Index> make_scan_index(const RightKeys& right, const Ranking* ranking) {
  return std::make_unique<ScanIndex>(right, ranking);
}

}  // namespace condjoin
