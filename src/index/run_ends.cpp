// Takes the best matches from one end of each run.
#include "index/run_picks.hpp"

namespace condjoin {
namespace {

// In left rows.
constexpr size_t kPrefetchAhead = 16;

class RunEndSearch final : public BlockSearch {
 public:
  RunEndSearch(const RunEnds& ends, const PickGoal& goal)
      : ends_(ends),
        order_(*ends.prober->order),
        keep_(goal.keep),
        free_(goal.taken ? &FreePositions::of(ends.prober->order, *goal.taken) : nullptr) {}

  void prepare(size_t begin, size_t count) override { ends_.prober->find_runs(begin, count, workspace_); }

  void pick(PickedRows& out) override {
    with_positions(free_, [&](auto& free) {
      ends_.best_last ? pick_from<true>(free, out) : pick_from<false>(free, out);
    });
  }

 private:
  template <bool kBestLast, class Free>
  void pick_from(Free& free, PickedRows& out) const {
    const Runs& runs = workspace_.runs;
    const uint32_t* best_ends = kBestLast ? runs.ends : runs.begins;
    for (size_t i = 0; i < runs.count; ++i) {
      if (!order_.unmoved)
        __builtin_prefetch(&order_.rows[best_ends[std::min(i + kPrefetchAhead, runs.count - 1)]]);
      size_t begin = runs.begins[i], end = runs.ends[i];
      for (uint64_t picked = 0; begin < end && (picked < keep_.count || keep_.with_ties); ++picked) {
        if constexpr (kBestLast) {
          end = free.end_of_last_in(begin, end);
        } else {
          begin = free.first_in(begin, end);
        }
        if (begin >= end) break;
        const size_t position = kBestLast ? --end : begin++;
        const Row row = order_.row_at(position);
        if (picked >= keep_.count && !ends_.ranking->ties(out.rows().back(), row)) break;
        free.take(position);
        out.add(row);
      }
      out.end_row();
    }
  }

  const RunEnds& ends_;
  const RowOrder& order_;
  const Keep& keep_;
  FreePositions* free_;
  Prober::Workspace workspace_;
};

}  // namespace

std::unique_ptr<PickSearch> make_run_end_search(RunEnds ends) {
  return make_pick_search<RunEndSearch>(std::move(ends));
}

}  // namespace condjoin
