#include "plan/cost_model.hpp"

#include <cmath>

#include "index/kd_order.hpp"
#include "index/sweep.hpp"
#include "plan/costs.hpp"

namespace condjoin {
namespace {

using Purpose = Need::Purpose;

// Sampling misses a share of failing rows this small, and splitting on a dimension that all rows pass is
// wasted.
constexpr double kNearlyAll = 0.999;
// The rows that one word of matches covers.
constexpr double kWordRows = 64;

// The levels of a search or a tree with 16 branches.
double levels_over(double items) { return 1 + std::log2(items) / 4; }

AccessPath scan_path(const Need& need) {
  // Ranked rows are arranged best first, so only `last` scans backwards.
  const Goal goal_of_one = need.keep.rule == Keep::Rule::last ? Goal::last : Goal::first;
  return {.goal = need.wants_one() ? goal_of_one : Goal::all, .ranked = need.keep.ranks_by_value()};
}

// How a left row's matches reach the sink.
struct Delivery {
  double runs = 0;
  // The matches that come as bits of words, and the rows that those words span.
  double in_words = 0;
  double spanned = 0;
  bool in_row_order = false;
};

class CostModel {
 public:
  explicit CostModel(const PricingInputs& inputs)
      : inputs_(inputs),
        right_(inputs.left.right()),
        dimensions_(inputs.left.dimensions()),
        seen_(inputs.statistics),
        need_(inputs.need),
        left_rows_(static_cast<double>(inputs.left.rows())),
        right_rows_(static_cast<double>(right_.live_rows())),
        group_rows_(seen_.live > 0 ? std::max(seen_.group / seen_.live, 1.0) : 1),
        folds_(static_cast<double>(need_.purpose == Purpose::best ? 1 : need_.value_folds)) {}

  std::vector<AccessPath> all_paths() {
    scan();
    for (size_t d = 0; d < dimensions_.size(); ++d) sorted(d);
    for (size_t d = 0; d < seen_.passing_both.size(); ++d) {
      for (size_t e = 0; e < seen_.passing_both.size(); ++e) {
        if (d != e && dimensions_[d].has_one_end() && dimensions_[e].has_one_end()) interval(d, e);
      }
    }
    if (!dimensions_.empty()) tree();
    if (dimensions_.size() >= 2 && !need_.wants_listing()) sweep();
    return std::move(paths_);
  }

 private:
  // `build` is for each right row, and `probe` for each left row.
  void add(AccessPath path, double build, double probe) {
    path.row_cost = cost::kMakeBox + probe;
    path.cost = left_rows_ * path.row_cost;
    if (path.strategy == Strategy::sweep) {
      path.cost += right_rows_ * build;
    } else {
      // Folds summarize the right values, unless reading each match costs less.
      const double summaries = std::min(cost::kSummarizeValue * right_rows_, left_rows_ * seen_.matches);
      path.cost += inputs_.build_share(path) *
                   (right_rows_ * build + (path.goal == Goal::all ? folds_ * summaries : 0));
    }
    paths_.push_back(std::move(path));
  }

  // For each right row.
  double permuting() const { return cost::kPermuteKey * static_cast<double>(dimensions_.size()); }
  double sorting() const { return cost::kSortRow + permuting(); }

  // For each left row: one search of its group, testing `rows` rows, and listing its matches in row order.
  double search() const {
    return cost::kSearchLevel * levels_over(group_rows_) * (right_.wide ? cost::kWideSearchFactor : 1);
  }
  double tests(double rows, size_t dimensions) const {
    return dimensions == 0 ? 0 : seen_.live * cost::kCandidateRange + rows * test_cost(right_, dimensions);
  }
  double listing(bool in_row_order) const {
    const double matches = seen_.matches;
    if (in_row_order) return matches * cost::kListOrderedPair;
    return matches * std::min(cost::kShortSortPair + cost::kShortSortNeighbour * matches,
                              cost::kLongSortPair + cost::kLongSortLevel * std::log2(1 + matches));
  }

  // What the need's sink pays to take one left row's matches.
  double sink(const Delivery& found) const {
    const double words = std::min(found.in_words, 1 + found.spanned / kWordRows), pieces = words + found.runs;
    if (need_.purpose == Purpose::pairs) return cost::kStorePiece * pieces + listing(found.in_row_order);
    // Runs are stored as they are, and about half of all words as lists.
    if (need_.purpose == Purpose::compact)
      return cost::kStorePiece * pieces + (found.in_words == 0 ? 0 : listing(found.in_row_order) / 2);
    const double run_length = found.runs == 0 ? 0 : seen_.matches / found.runs;
    const double run =
        cost::kFoldRun +
        std::min(run_length, cost::kReadSummary + cost::kReadSummaryLevel * std::log2(1 + run_length));
    return cost::kCountPiece * pieces +
           folds_ * (cost::kFoldWord * words + cost::kFoldValueInWord * found.in_words + found.runs * run);
  }

  // Each of the rest adds the path of one strategy.

  void scan() {
    const AccessPath path = scan_path(need_);
    const double build = path.ranked              ? sorting()
                         : !right_.groups.empty() ? cost::kGroupRow + permuting()
                                                  : cost::kLeaveRow;
    if (path.goal != Goal::all) return add(path, build, tests(seen_.until_match, dimensions_.size()));
    const Delivery found =
        dimensions_.empty()
            ? Delivery{.runs = 1, .in_row_order = true}
            : Delivery{.in_words = seen_.matches, .spanned = seen_.group, .in_row_order = true};
    add(path, build, tests(seen_.group, dimensions_.size()) + sink(found));
  }

  void sorted(size_t d) {
    AccessPath path{Strategy::sorted, {d}};
    const Dimension& dimension = dimensions_[d];
    const size_t others = dimensions_.size() - 1;
    const double searches = search() * (dimension.has_one_end() ? 1 : 2);
    if (need_.purpose == Purpose::any || need_.ranks_by(dimension)) {
      path.goal = need_.wants_last() ? Goal::last : Goal::first;
      // The sample is in the order of this dimension only if it is the one ranked by. Otherwise half of the
      // failing rows may come first.
      double tested = seen_.passing_until_match[d];
      if (!need_.ranks_by(dimension)) tested = std::max(tested, (seen_.passing[d] - seen_.matches) / 2);
      return add(path, sorting(), searches + tests(tested, others));
    }
    const Delivery found = others == 0 ? Delivery{.runs = dimension.is_range() ? 1.0 : 2.0}
                                       : Delivery{.in_words = seen_.matches, .spanned = seen_.passing[d]};
    add(path, sorting(), searches + tests(seen_.passing[d], others) + sink(found));
  }

  void interval(size_t sorted, size_t reach) {
    const bool any = need_.purpose == Purpose::any;
    // If any match will do, the running maximum alone leads to one, however long the intervals are.
    AccessPath path{Strategy::interval, {sorted, reach}, any ? Goal::first : Goal::all};
    path.layered = !any || dimensions_.size() > 2;
    path.steps = cost::kIntervalRowsForOneMatch;
    if (path.layered) {
      path.step_cost = test_cost(right_, dimensions_.size() - 1);
      const double around_matches =
          cost::kIntervalSlackRows + cost::kIntervalRowsPerMatch * seen_.passing_both[sorted][reach];
      path.steps = std::min(seen_.passing[sorted], around_matches);
    }
    // The second search, of the running maximum, is short.
    const double probe = search() + 2 * cost::kSearchLevel + tests(path.steps, dimensions_.size() - 1) +
                         (any ? 0 : sink({.in_words = seen_.matches, .spanned = path.steps})) +
                         (dimensions_[sorted].shape == Shape::from ? cost::kSortByEnds : 0);
    add(path, sorting() + (path.layered ? cost::kRunningMaximumInLayers : cost::kRunningMaximum), probe);
  }

  // A face of a box cuts L^(1 - 1/k) of a k-d tree's L leaves, if it is as large as the whole space. A small
  // box cuts about as many as would surround its matches.
  double border_leaves(std::span<const size_t> split, double leaves) const {
    const auto k = static_cast<double>(split.size());
    double faces = 0;
    for (const size_t d : split)
      faces += seen_.passing_others[d] / group_rows_ * (dimensions_[d].shape == Shape::between ? 2 : 1);
    const double around_matches =
        cost::kBorderLeavesPerDimension * k * std::pow(1 + seen_.matches / kLeafRows, 1 - 1 / k);
    return std::min({leaves, cost::kLeastBorderLeaves + faces * std::pow(leaves, 1 - 1 / k), around_matches});
  }

  void tree() {
    AccessPath path{.strategy = Strategy::tree,
                    .goal = need_.wants_one() ? Goal::first : Goal::all,
                    .ranked = need_.purpose == Purpose::best};
    for (size_t d = 0; d < dimensions_.size(); ++d) {
      if (seen_.passing[d] < kNearlyAll * seen_.group || !dimensions_[d].is_range())
        path.dimensions.push_back(d);
    }
    if (path.dimensions.empty()) path.dimensions.push_back(0);
    const double leaves = 1 + group_rows_ / kLeafRows, depth = levels_over(leaves);
    const double border = border_leaves(path.dimensions, leaves);
    const double visit = cost::kTreeVisit + 2 * kLeafRows * test_cost(right_, dimensions_.size());
    const double descent = depth * (cost::kTreeDescent + visit);
    const double build = cost::kTreeRow + cost::kTreeSplit * std::log2(leaves) +
                         cost::kTreeKey * static_cast<double>(dimensions_.size());
    if (path.goal != Goal::all) {
      // A row with a match stops at the first leaf or, to prove it best, at one for each face.
      const double if_matched =
          std::min(border, path.ranked ? 2 * static_cast<double>(path.dimensions.size()) : 1);
      const double opened = if_matched * seen_.matched + border * (1 - seen_.matched);
      path.steps = seen_.live * (depth + opened);
      path.step_cost = (path.ranked ? cost::kRankedStepFactor : cost::kOneMatchVisitFactor) * visit;
      return add(path, build,
                 seen_.live * (descent * (path.ranked ? cost::kRankedDescentFactor : 1) +
                               cost::kOneMatchVisitFactor * opened * visit));
    }
    path.steps = seen_.live * (depth + 2 * border);
    path.step_cost = cost::kListingStepFactor * visit;
    // About half of a border leaf matches, and the rest of the matches are whole nodes.
    const double in_words = std::min(seen_.matches, border * kLeafRows / 2);
    const Delivery found{.runs = seen_.matches > in_words ? border / 2 : 0,
                         .in_words = in_words,
                         .spanned = border * kWordRows};
    const double misses =
        !need_.wants_listing() && group_rows_ > cost::kCachedTreeRows ? cost::kUncachedFoldFactor : 1;
    add(path, build,
        seen_.live * descent +
            misses * (seen_.live * cost::kBorderVisitFactor * border * visit + sink(found)));
  }

  // Each halved dimension multiplies the rounds by the depth of its halving.
  void sweep() {
    const SweepRoles roles(dimensions_);
    const auto differs = [&](size_t d) { return !dimensions_[d].is_range(); };
    const double levels = std::max(1.0, std::log2(group_rows_ / kWordRows));
    double rounds = 1, halvings = 0;
    for (const size_t d : roles.halved) {
      // Under `!=`, halving ends when one value is left. The share of rows that fail says how many there are.
      const double distinct = seen_.group / std::max(seen_.group - seen_.passing[d], 1.0);
      const double depth = differs(d) ? std::min(levels, 1 + std::log2(std::max(distinct, 1.0))) : levels;
      halvings += rounds * depth;
      rounds *= 1 + depth;
    }
    const double passes =
        (roles.time && differs(*roles.time) ? 2 : 1) * (differs(roles.slots) ? cost::kSweepAroundFactor : 1);
    const double each = rounds * passes * std::log2(group_rows_ + 1) *
                            (cost::kSweepLevel + cost::kSweepLevelOfFold * folds_) +
                        cost::kSweepHalving * halvings;
    // The right rows are sorted by time and by slot. A left row takes a sort and about three searches.
    add({Strategy::sweep}, 2 * cost::kSortRow + cost::kSweepRow + each,
        3 * search() + cost::kSortRow + cost::kSweepRow + seen_.live * each);
  }

  const PricingInputs& inputs_;
  const RightKeys& right_;
  std::span<const Dimension> dimensions_;
  const Statistics& seen_;
  const Need& need_;
  double left_rows_, right_rows_;
  double group_rows_;  // the mean size of the group that a live left row probes
  double folds_;       // picking the best match counts as one
  std::vector<AccessPath> paths_;
};

}  // namespace

double test_cost(const RightKeys& right, size_t dimensions) {
  return cost::kTestRow +
         static_cast<double>(dimensions) * (right.wide ? cost::kTestWideKey : cost::kTestNarrowKey);
}

std::vector<AccessPath> price_paths(const PricingInputs& inputs) {
  std::vector<AccessPath> paths = CostModel(inputs).all_paths();
  std::ranges::stable_sort(paths, {}, &AccessPath::cost);
  return paths;
}

AccessPath price_full_scan(const LeftBoxes& left, const Need& need) {
  const RightKeys& right = left.right();
  AccessPath path = scan_path(need);
  path.row_cost = static_cast<double>(right.live_rows()) *
                  (test_cost(right, right.dimensions()) + static_cast<double>(need.value_folds));
  path.cost = path.row_cost * static_cast<double>(left.rows());
  return path;
}

}  // namespace condjoin
