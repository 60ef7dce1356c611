#include "exec/union_join.hpp"

#include "exec/residual_prober.hpp"
#include "exec/word_writer.hpp"
#include "plan/index_builder.hpp"

namespace condjoin {
namespace {

using ProberPtr = std::shared_ptr<const Prober>;

// A block of left rows with more pairs than this is halved, which bounds the memory of a thread.
constexpr size_t kMostHeldPairs = size_t{1} << 20;
// Counting by inclusion and exclusion takes a join for each subset of the branches.
constexpr size_t kMostCountedBranches = 6;
// One such join costs about as much as visiting this many pairs for each input row.
constexpr double kPairsWorthOneJoin = 8;

// The right rows that one branch found for a stretch of left rows. Each left row's are in ascending order.
struct BranchRows {
  std::vector<Row> rows;
  std::vector<uint32_t> ends;  // for each left row

  std::span<Row> of(size_t i) { return {rows.data() + (i == 0 ? 0 : ends[i - 1]), rows.data() + ends[i]}; }
};

class UnionProber final : public Prober {
 public:
  UnionProber(std::vector<ProberPtr> branches, size_t right_rows, double pairs_per_row)
      : branches_(std::move(branches)) {
    left_rows = branches_[0]->left_rows;
    order = std::make_shared<RowOrder>(RowOrder::as_they_stand(right_rows));
    for (const ProberPtr& branch : branches_)
      block_rows = std::min(block_rows, block_rows_for(*branch, pairs_per_row));
  }

 private:
  void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const override {
    std::vector<BranchRows> found(branches_.size());
    size_t room = count == 1 ? SIZE_MAX : kMostHeldPairs;
    for (size_t b = 0; b < branches_.size(); ++b) {
      if (collect(*branches_[b], begin, count, workspace.inner(b), room, found[b])) continue;
      found.clear();
      find(begin, count / 2, goal, workspace);
      return find(begin + count / 2, count - count / 2, goal, workspace);
    }
    WordWriter writer(workspace.pieces);
    std::vector<Row> merged, next;
    for (size_t i = 0; i < count; ++i) {
      std::span<const Row> all;
      for (BranchRows& branch : found) {
        const std::span<const Row> own = branch.of(i);
        if (own.empty()) continue;
        if (!all.empty()) {
          next.clear();
          std::ranges::set_union(all, own, std::back_inserter(next));
          merged.swap(next);
        }
        all = all.empty() ? own : merged;
      }
      for (const Row row : all) writer.add(begin + i, row);
    }
    writer.flush();
  }

  // False if the branch has more than `room` pairs, which is reduced by them.
  static bool collect(const Prober& branch, size_t begin, size_t count, Workspace& workspace, size_t& room,
                      BranchRows& out) {
    check_interrupt();
    bool fits = true;
    out.ends.assign(count, 0);
    out.rows.reserve(count);
    branch.probe(begin, begin + count, Goal::all, workspace,
                 [&](std::span<const Piece> pieces, size_t, size_t) {
                   for (const Piece& piece : pieces) {
                     fits = fits && piece.count() <= room;
                     if (!fits) return;
                     room -= piece.count();
                     piece.for_each_position(
                         [&](uint32_t position) { out.rows.push_back(branch.order->row_at(position)); });
                     out.ends[piece.row() - begin] = out.rows.size();
                   }
                 });
    if (!fits) return false;
    for (size_t i = 1; i < count; ++i) out.ends[i] = std::max(out.ends[i], out.ends[i - 1]);
    for (size_t i = 0; !branch.order->ascending && i < count; ++i) std::ranges::sort(out.of(i));
    return true;
  }

  std::vector<ProberPtr> branches_;
};

// The conditions of all the branches whose bit is set in `subset`, each once.
Conditions intersection(const UnionPlan& plan, uint64_t subset) {
  Conditions all = plan.branches[0]->inputs.conditions;
  all.on.clear();
  for_each_bit(subset, [&](uint32_t branch) {
    for (const Expr& condition : plan.branches[branch]->inputs.conditions.on) {
      if (std::ranges::none_of(all.on, [&](const Expr& known) { return known.is_same_node(condition); }))
        all.on.push_back(condition);
    }
  });
  return all;
}

}  // namespace

ProberPtr open_union(const JoinPlan& plan, std::vector<ProberPtr> branches) {
  return std::make_shared<UnionProber>(std::move(branches), plan.inputs.right.rows,
                                       plan.estimates.matches_per_row.value_or(0));
}

Picks pick_from_union(const JoinPlan& plan, const Context& context) {
  const std::vector<JoinPlanPtr>& branches = std::get<UnionPlan>(plan.method).branches;
  const auto picks_of = [&](const JoinPlanPtr& branch) {
    PlanRunner runner(*branch, context);
    return pick_matches(runner);
  };
  if (plan.inputs.right.rows == 0) return picks_of(branches[0]);
  const Keep& keep = plan.need.keep;
  const std::shared_ptr<const Ranking> ranking =
      keep.ranks_by_value() ? ranking_for(plan.inputs, keep) : nullptr;
  const uint32_t* ranks = ranking ? ranking->ranks.data() : nullptr;
  const auto last_row = static_cast<Row>(plan.inputs.right.rows - 1);
  const bool backwards = plan.need.wants_last();
  // No match has the rank kNoRow, which is the worst. Matches come at random, so they are not branched on.
  Buffer<uint32_t> best(plan.inputs.left.rows, kNoRow);
  for (const JoinPlanPtr& branch : branches) {
    const Picks picks = picks_of(branch);
    parallel_blocks(best.size(), [=, rows = picks.data(), out = best.data()](size_t begin, size_t count) {
      for (size_t i = begin; i < begin + count; ++i) {
        const Row row = std::min(rows[i], last_row);
        const uint32_t rank = ranks ? ranks[row] : backwards ? last_row - row : row;
        out[i] = std::min(out[i], rank | -uint32_t{rows[i] == kNoRow});
      }
    });
  }
  if (ranking) return ranking->rows_of(std::move(best), plan.inputs.right.rows);
  if (!backwards) return best;
  for (uint32_t& rank : best) rank = rank == kNoRow ? kNoRow : last_row - rank;
  return best;
}

std::optional<Buffer<uint32_t>> count_union(const JoinPlan& plan, const Context& context) {
  const auto* method = std::get_if<UnionPlan>(&plan.method);
  if (!method || method->branches.size() > kMostCountedBranches) return std::nullopt;
  const auto has_residual = [](const JoinPlanPtr& branch) {
    return std::holds_alternative<ResidualPlan>(branch->method);
  };
  const uint64_t everything = low_bits(method->branches.size());
  const auto rows = static_cast<double>(plan.inputs.left.rows + plan.inputs.right.rows);
  if (std::ranges::any_of(method->branches, has_residual) ||
      intersection(*method, everything).on.size() > kMaxConditions ||
      plan.estimated_pairs() <= kPairsWorthOneJoin * rows * static_cast<double>(everything)) {
    return std::nullopt;
  }
  // The sums wrap on the way, and end at the true counts.
  Buffer<uint32_t> counts(plan.inputs.left.rows, 0);
  for (uint64_t subset = 1; subset <= everything; ++subset) {
    JoinInputs inputs = plan.inputs;
    inputs.conditions = intersection(*method, subset);
    const Buffer<uint32_t> part = count_matches(std::move(inputs), context);
    const bool adds = std::popcount(subset) % 2 == 1;
    for (size_t row = 0; row < counts.size(); ++row) counts[row] += adds ? part[row] : -part[row];
  }
  return counts;
}

}  // namespace condjoin
