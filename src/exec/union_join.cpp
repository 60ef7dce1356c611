#include "exec/union_join.hpp"

#include "exec/residual_prober.hpp"
#include "exec/word_writer.hpp"
#include "index/listing.hpp"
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

// Pairs as a left row above a right row, so that they sort as numbers. kEnd follows the last.
struct PackedPairs {
  static constexpr uint64_t kEnd = UINT64_MAX;

  Buffer<uint64_t> pairs;
  size_t size = 0;

  // Which list has the next pair is random, so nothing branches on it.
  void set_to_union(const PackedPairs& a, const PackedPairs& b) {
    pairs.grow(a.size + b.size + 1);
    const uint64_t *in_a = a.pairs.data(), *in_b = b.pairs.data();
    uint64_t* out = pairs.data();
    while (true) {
      const uint64_t from_a = *in_a, from_b = *in_b;
      *out = std::min(from_a, from_b);
      if ((from_a & from_b) == kEnd) break;
      ++out;
      in_a += from_a <= from_b;
      in_b += from_b <= from_a;
    }
    size = out - pairs.data();
  }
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
    PackedPairs all, own, merged;
    for (size_t b = 0; b < branches_.size(); ++b) {
      const size_t room = count == 1 ? SIZE_MAX : kMostHeldPairs - all.size;
      if (!collect(*branches_[b], begin, count, workspace.inner(b), room, own)) {
        for (PackedPairs* each : {&all, &own, &merged}) *each = {};
        find(begin, count / 2, goal, workspace);
        return find(begin + count / 2, count - count / 2, goal, workspace);
      }
      if (b > 0) merged.set_to_union(all, own);
      std::swap(all, b > 0 ? merged : own);
    }
    WordWriter writer(workspace.pieces);
    for (const uint64_t pair : std::span(all.pairs.data(), all.size))
      writer.add(pair >> 32, static_cast<Row>(pair));
    writer.flush();
  }

  // False if the branch has more than `room` pairs.
  static bool collect(const Prober& branch, size_t begin, size_t count, Workspace& workspace, size_t room,
                      PackedPairs& out) {
    check_interrupt();
    RowLister lister;
    Buffer<Row> left, right;
    out.size = 0;
    branch.probe(begin, begin + count, Goal::all, workspace,
                 [&](std::span<const Piece> pieces, size_t first, size_t end) {
                   uint32_t counts[kBlockRows];
                   const size_t at = out.size, found = count_by_row(pieces, first, {counts, end - first});
                   out.size += found;
                   if (out.size > room) return;
                   left.grow(found);
                   right.grow(found);
                   repeat_rows({counts, end - first}, first, 0, found, left.data());
                   lister.list(pieces, {counts, end - first}, found, *branch.order, right.data());
                   out.pairs.grow(out.size + 1, at);
                   for (size_t i = 0; i < found; ++i) out.pairs[at + i] = uint64_t{left[i]} << 32 | right[i];
                   out.pairs[out.size] = PackedPairs::kEnd;
                 });
    return out.size <= room;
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
