// The part of Search that chooses a plan and builds what it needs.
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/trace.hpp"
#include "exec/search.hpp"

namespace condjoin {
namespace {

using Purpose = Need::Purpose;

constexpr double kProbesOfReusedIndex = 1000;
constexpr size_t kLeastCheckedRows = 256;
constexpr double kBlockCost = 200'000;

// Indexing the left side pays when the right is much larger, while the pairs, which are held, stay few.
constexpr size_t kSwapRatio = 6;
constexpr size_t kSwapRatioWithGroups = 3;
constexpr size_t kLeastSwappedRight = 20'000;
constexpr size_t kLeastSwappedLeft = 48;  // fewer rows scan the right faster, unless it must be hashed first
constexpr size_t kCachedRight = 2'000'000;
constexpr double kFewLive = 0.1;
constexpr double kSwappedPairsPerRow = 1.25;

// In the planner's nanoseconds: what indexing a right row is likely to cost, and what probing with it does.
// The rows that an interval index tests are about as many either way round, so they do not count.
bool swapping_pays(const Plan& swapped, const RightKeys& keys, size_t right_rows, bool needs_all_pairs) {
  const double indexing = 6 + 3 * static_cast<double>(keys.dimensions.size()) + (keys.equalities ? 10 : 0) +
                          (swapped.strategy == Strategy::tree ? 30 : 0) + (needs_all_pairs ? 5 : 0) +
                          (right_rows > kCachedRight ? 6 : 0);
  const double probing =
      swapped.row_cost - (swapped.strategy == Strategy::interval ? swapped.steps * swapped.step_cost : 0);
  return swapped.matches_per_row <= kSwappedPairsPerRow && probing + 10 * swapped.matches_per_row < indexing;
}

struct TooManyToSwap : std::exception {};

}  // namespace

Search::Search(PreparedRight& prepared, Table left, Table right)
    : prepared_(prepared),
      left_(std::move(left)),
      right_(std::move(right)),
      comparisons_(bind_conditions(prepared.conditions(), left_, right_)),
      signature_(right_signature(comparisons_)) {}

void Search::bind_keys() {
  if (keys_) return;
  keys_ = prepared_.cached<const RightKeys>("keys " + signature_, [&] {
    return std::make_shared<RightKeys>(comparisons_, right_.rows, left_.rows);
  });
  const Phase phase("keys");
  boxes_ = std::make_shared<LeftBoxes>(comparisons_, *keys_, left_.rows);
}

void Search::release() {
  boxes_.reset();
  keys_.reset();
  ranking_.reset();
  swapped_.reset();
  planned_for_.clear();
}

Need Search::need_of(const Keep& keep) {
  if (keep.rule == Keep::Rule::all) return {Purpose::pairs};
  if (keep.rule == Keep::Rule::any) return {Purpose::any};
  Need need{.purpose = Purpose::best,
            .rule = keep.rule,
            .ranking = fmt::format("{} {}", static_cast<int>(keep.rule), keep.right_column)};
  if (keep.rule >= Keep::Rule::smallest) {
    need.ranked_column = keep.right_column;
    need.ranked_signature =
        signature_of(*bind_ranking(right_.column(keep.right_column, table_name(Side::right))));
  }
  return need;
}

std::shared_ptr<const Ranking> Search::ranking(Keep::Rule rule, const std::optional<std::string>& column) {
  return prepared_.cached<const Ranking>(
      fmt::format("ranking {} {} {}", static_cast<int>(rule), column.has_value(), column.value_or("")), [&] {
        return std::make_shared<Ranking>(
            rule, column ? &right_.column(*column, table_name(Side::right)) : nullptr, right_.rows);
      });
}

const Ranking* Search::ranking(const Need& need) {
  ranking_ = ranking(need.rule, need.ranked_column);
  return ranking_.get();
}

bool Search::try_swapping(const Need& need) {
  const bool forced = forced_strategy() == Strategy::swapped;
  const bool has_groups = std::ranges::any_of(comparisons_, is_group_key);
  const bool lopsided =
      !forced_strategy() && !prepared_.reused() &&
      right_.rows >=
          std::max(kLeastSwappedRight, (has_groups ? kSwapRatioWithGroups : kSwapRatio) * left_.rows) &&
      (left_.rows >= kLeastSwappedLeft || has_groups);
  if (!may_swap_ || !(forced || lopsided)) return false;
  swapped_prepared_ = std::make_unique<PreparedRight>(prepared_.conditions().swapped(), false);
  swapped_ = std::make_unique<Search>(*swapped_prepared_, right_, left_);
  swapped_->may_swap_ = false;
  const Plan& inner = swapped_->plan({Purpose::pairs});
  if (!forced && !swapping_pays(inner, *swapped_->keys_, right_.rows, need.purpose == Purpose::pairs))
    return may_swap_ = false;
  const double pairs = inner.matches_per_row * static_cast<double>(right_.rows);
  plans_ = {{.strategy = Strategy::swapped,
             .cost = inner.cost + 8 * pairs,
             .matches_per_row = pairs / static_cast<double>(std::max<size_t>(left_.rows, 1))}};
  if (need.purpose == Purpose::any || need.rule == Keep::Rule::first) plans_[0].goal = Goal::first;
  if (need.rule == Keep::Rule::last) plans_[0].goal = Goal::last;
  return true;
}

const Plan& Search::plan(const Need& need) {
  const std::string asked =
      fmt::format("{} {} {}", static_cast<int>(need.purpose), need.value_folds, need.ranking);
  if (asked == planned_for_) return plans_.front();
  const Phase phase("plan");
  if (!try_swapping(need)) {
    bind_keys();
    if (const std::optional<Plan> small = plan_without_sample(*keys_, left_.rows, need, prepared_.reused())) {
      plans_ = {*small};
    } else {
      plans_ = sampled_plans(need);
    }
  }
  planned_for_ = asked;
  return plans_.front();
}

std::vector<Plan> Search::sampled_plans(const Need& need) {
  const std::vector<Dimension>& dimensions = keys_->dimensions;
  // An as-of join needs no ranking: sorting by its one dimension is that ranking.
  const bool as_of = dimensions.size() == 1 && need.ranks_by(dimensions[0]);
  const bool by_rank = need.ranked_column && !as_of && !dimensions.empty();
  const auto right_sample = prepared_.cached<const RightSample>(
      "sample " + signature_ + (by_rank ? need.ranking : ""),
      [&] { return std::make_shared<RightSample>(*keys_, by_rank ? ranking(need) : nullptr); });
  if (!sample_) sample_ = sample_boxes(*boxes_, dimensions.size());
  const Statistics statistics(*keys_, *right_sample, *sample_, need.rule == Keep::Rule::last);
  const auto build_share = [&](const Plan& plan) {
    return !prepared_.reused() ? 1 : prepared_.has(index_key(plan, need)) ? 0 : 1 / kProbesOfReusedIndex;
  };
  std::vector<Plan> plans = rank_plans({*keys_, statistics, left_.rows, build_share}, need);
  if (as_of && !forced_strategy())
    std::stable_partition(plans.begin(), plans.end(),
                          [](const Plan& plan) { return plan.strategy == Strategy::sorted; });
  return plans;
}

std::string Search::index_key(const Plan& plan, const Need& need) const {
  return fmt::format("index {} {} {} {} {}", signature_, static_cast<int>(plan.strategy),
                     fmt::join(plan.dimensions, ","), plan.layered, plan.ranked ? need.ranking : "");
}

std::shared_ptr<const Index> Search::index(const Plan& plan, const Need& need) {
  const Phase phase("index");
  return prepared_.cached<const Index>(index_key(plan, need), [&]() -> std::shared_ptr<const Index> {
    const Ranking* ranks = plan.ranked ? ranking(need) : nullptr;
    switch (plan.strategy) {
      case Strategy::sorted:
        return make_sorted_index(*keys_, plan.dimensions[0]);
      case Strategy::interval:
        return make_interval_index(*keys_, plan.dimensions[0], plan.dimensions[1], plan.layered);
      case Strategy::tree:
        return make_tree_index(*keys_, plan.dimensions, ranks);
      default:
        return make_scan_index(*keys_, ranks);
    }
  });
}

// The swapped join lists pairs by right row, so a stable sort by left row puts them in the promised order.
std::shared_ptr<const Prober> Search::swapped_prober() {
  const auto most = static_cast<uint64_t>(
      forced_strategy()
          ? kMaxRows
          : std::min<double>(kMaxRows, 2 * kSwappedPairsPerRow * static_cast<double>(right_.rows)));
  const auto watch = [most](uint64_t pairs) {
    if (pairs > most) throw TooManyToSwap();
  };
  // Where few right rows share their equality keys with a left row, only those are read any further.
  std::optional<Buffer<Row>> grouped;
  if (swapped_->keys_->equalities && swapped_->plans_[0].live < kFewLive) {
    grouped = swapped_->boxes_->rows_in_groups();
    auto narrowed = std::make_unique<Search>(*swapped_prepared_, swapped_->left_at(*grouped), left_);
    narrowed->may_swap_ = false;
    narrowed->bind_keys();
    swapped_ = std::move(narrowed);
  }
  Buffer<Row> left_rows, right_rows;
  try {
    const Matches matches(swapped_->prober({Purpose::pairs}), {.prefers_lists = true, .watch = watch});
    left_rows = Buffer<Row>(matches.pairs());
    right_rows = Buffer<Row>(matches.pairs());
    matches.read(matches.parts(0, swapped_->left_rows(), false), false,
                 [&](uint64_t at, std::span<const Row> right, std::span<const Row> left) {
                   std::ranges::copy(left, &left_rows[at]);
                   std::ranges::copy(right, &right_rows[at]);
                 });
  } catch (const TooManyToSwap&) {
    return nullptr;
  }
  const Phase phase("regroup");
  if (grouped) right_rows = permute(grouped->data(), right_rows);
  const Buffer<Row> order = sort_rows({left_rows.size(), left_rows.data(), std::max<size_t>(left_.rows, 1)});
  return make_listed_prober(count_group_starts(left_rows, left_.rows), permute(right_rows.data(), order));
}

// Estimates are checked against the facts as they are built, and a plan that proves poor gives way to the
// next.
std::shared_ptr<const Prober> Search::prober(const Need& need) {
  if (plan(need).strategy == Strategy::swapped) {
    if (auto listed = swapped_prober()) return listed;
    may_swap_ = false;
    release();
    return prober(need);
  }
  bind_keys();
  if (plans_[0].strategy == Strategy::sweep) return nullptr;
  std::shared_ptr<const Index> built = index(plans_[0], need);
  Plan& chosen = plans_[0];
  const auto other =
      std::ranges::find_if(plans_, [&](const Plan& plan) { return plan.strategy != chosen.strategy; });
  if (chosen.step_cost > 0 && other != plans_.end() && sample_ && left_.rows >= kLeastCheckedRows &&
      !forced_strategy()) {
    const double steps =
        static_cast<double>(built->steps(*sample_, chosen.goal)) / static_cast<double>(sample_->count);
    chosen.row_cost += std::max(0.0, steps - chosen.steps) * chosen.step_cost;
    if (chosen.row_cost * static_cast<double>(left_.rows) > 1.5 * other->cost) {
      plans_.erase(plans_.begin(), other);
      return prober(need);
    }
  }
  const double row_cost =
      plans_[0].row_cost + (need.purpose == Purpose::pairs ? plans_[0].matches_per_row : 0);
  std::unique_ptr<Prober> made = make_index_prober(keys_, boxes_, std::move(built));
  made->block_rows = static_cast<size_t>(
      std::clamp<double>(kBlockCost / (row_cost + 1), need.purpose == Purpose::compact ? 64 : 1, kBlockRows));
  if (need.purpose == Purpose::pairs || need.purpose == Purpose::compact) {
    boxes_.reset();
    keys_.reset();
  }
  return made;
}

std::vector<std::string> Search::describe(const Need& need) {
  const Plan& chosen = plan(need);
  const auto name = [](const Plan& plan) { return strategy_names()[static_cast<size_t>(plan.strategy)]; };
  std::vector<std::string> lines{"strategy: " + name(chosen)};
  if (chosen.strategy == Strategy::swapped) {
    lines.emplace_back("the left side is indexed, and the right side probes it:");
    for (const std::string& line : swapped_->describe({Purpose::pairs}))
      lines.push_back("  " + (line.starts_with("strategy") ? "by" + line.substr(8) : line));
    return lines;
  }
  bind_keys();
  const auto list = [&](std::string_view label, const std::vector<std::string>& texts) {
    if (!texts.empty()) lines.push_back(fmt::format("{}: {}", label, fmt::join(texts, " and ")));
  };
  std::vector<std::string> groups, filters, indexed, residual;
  for (const Comparison& comparison : comparisons_) {
    if (is_group_key(comparison) || comparison.only_side)
      (comparison.only_side ? filters : groups).push_back(comparison.text);
  }
  for (size_t d = 0; d < keys_->dimensions.size(); ++d) {
    (chosen.strategy == Strategy::sweep || std::ranges::count(chosen.dimensions, d) ? indexed : residual)
        .push_back(keys_->dimensions[d].text);
  }
  list("groups", groups);
  list("indexed", indexed);
  list("residual", residual);
  list("one-sided", filters);
  if (!keys_->dimensions.empty()) lines.push_back(fmt::format("keys: {}-bit", keys_->keys.wide ? 64 : 32));
  std::vector<std::string> costs;
  for (const Plan& plan : plans_) {
    if (&*std::ranges::find(plans_, plan.strategy, &Plan::strategy) == &plan)
      costs.push_back(fmt::format("{} {:.3g}", name(plan), plan.cost / 1e6));
  }
  lines.push_back(fmt::format("estimated cost (ms on one thread): {}", fmt::join(costs, ", ")));
  return lines;
}

double Search::estimated_pairs(const Need& need) {
  if (plan(need).strategy == Strategy::swapped || sample_)
    return plans_[0].matches_per_row * static_cast<double>(left_.rows);
  bind_keys();
  return sampled_plans(need)[0].matches_per_row * static_cast<double>(left_.rows);
}

}  // namespace condjoin
