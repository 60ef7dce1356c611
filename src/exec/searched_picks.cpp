#include "exec/searched_picks.hpp"

#include <atomic>

#include "base/trace.hpp"
#include "index/visited_picks.hpp"
#include "plan/pick_planner.hpp"

namespace condjoin {
namespace {

// Where rows are taken, this many blocks for each thread are prepared at once, and then pick in turn.
constexpr size_t kWaveBlocksPerThread = 8;

struct TooManyVisits : std::exception {};

class BlockDriver {
 public:
  BlockDriver(const PickSearch& search, const JoinPlan& plan, const PickRun& run)
      : search_(search),
        goal_{plan.need.keep, run.taken, run.first_left_row},
        watch_(run.watch),
        left_rows_(plan.inputs.left.rows),
        blocks_(ceil_div(left_rows_, search.block_rows)) {}

  Found find() const {
    const Phase phase("probe");
    if (!goal_.keep.keeps_at_most_one())
      return Matches(left_rows_, watch_, [&](const Matches::AddLists& add) { search_all(add); });
    Picks picks(left_rows_);
    search_all([&](size_t first_row, std::span<const uint32_t> counts, std::span<const Row> rows, size_t) {
      // The read after the last pick falls in a Buffer's slack, and is masked.
      const Row none = kNoRow, *next = rows.empty() ? &none : rows.data();
      for (size_t i = 0; i < counts.size(); next += counts[i++])
        picks[first_row + i] = *next | (counts[i] - 1);
    });
    return picks;
  }

 private:
  void search_all(const Matches::AddLists& add) const {
    goal_.taken ? search_in_turn(add) : search_at_once(add);
  }

  void search_at_once(const Matches::AddLists& add) const {
    PerWorker<std::unique_ptr<BlockSearch>> searches;
    PerWorker<PickedRows> picked;
    parallel_tasks(blocks_, [&](size_t block, size_t worker) {
      if (!searches[worker]) {
        searches[worker] = search_.start(goal_);
        picked[worker].watch = watch_;
      }
      prepare(*searches[worker], block);
      pick(*searches[worker], block, picked[worker], worker, add);
    });
  }

  void search_in_turn(const Matches::AddLists& add) const {
    std::vector<std::unique_ptr<BlockSearch>> wave(std::min(blocks_, kWaveBlocksPerThread * thread_count()));
    for (std::unique_ptr<BlockSearch>& search : wave) search = search_.start(goal_);
    PickedRows picked;
    picked.watch = watch_;
    for (size_t first = 0; first < blocks_; first += wave.size()) {
      const size_t count = std::min(wave.size(), blocks_ - first);
      parallel_tasks(count, [&](size_t i, size_t) { prepare(*wave[i], first + i); });
      for (size_t i = 0; i < count; ++i) {
        check_interrupt();
        pick(*wave[i], first + i, picked, 0, add);
      }
    }
  }

  void prepare(BlockSearch& search, size_t block) const {
    const size_t begin = block * search_.block_rows;
    search.prepare(begin, std::min(search_.block_rows, left_rows_ - begin));
  }

  void pick(BlockSearch& search, size_t block, PickedRows& picked, size_t worker,
            const Matches::AddLists& add) const {
    picked.clear();
    search.pick(picked);
    add(block * search_.block_rows, picked.counts(), picked.rows(), worker);
  }

  const PickSearch& search_;
  PickGoal goal_;
  const std::function<void(uint64_t)>& watch_;
  size_t left_rows_, blocks_;
};

// Throws TooManyVisits. Whenever it starts again or throws that, the taken rows are as they were.
Found visit_matches(const JoinPlan& plan, const PickPlan& method, const PickRun& run,
                    const Context& context) {
  const JoinInputs& inputs = plan.inputs;
  const auto order =
      std::make_shared<PairOrder>(plan.need.keep, inputs.left, inputs.right, inputs.prepared->stored_parts);
  return PlanRunner(*method.pairs, context).run([&](std::shared_ptr<const Prober> prober) {
    std::atomic<uint64_t> visits = 0;
    const auto on_visit = [&](size_t pairs) {
      if (method.most_visits && (visits += pairs) > *method.most_visits) throw TooManyVisits();
    };
    const std::unique_ptr<PickSearch> search = make_visiting_search({std::move(prober), order, on_visit});
    if (!run.taken) return BlockDriver(*search, plan, run).find();
    TakenRows trial = *run.taken;
    Found found = BlockDriver(*search, plan, {&trial, run.first_left_row, run.watch}).find();
    *run.taken = std::move(trial);
    return found;
  });
}

}  // namespace

Found search_picks(const JoinPlan& plan, const PickRun& run, const Context& context) {
  const auto& method = std::get<PickPlan>(plan.method);
  if (method.search) return BlockDriver(*method.search, plan, run).find();
  try {
    return visit_matches(plan, method, run, context);
  } catch (const TooManyVisits&) {
    const JoinPlan other = plan_picks(plan.inputs, plan.need, context, true).value();
    note_change(other, context, "there were far more matches than the sample showed");
    return search_picks(other, run, context);
  }
}

}  // namespace condjoin
