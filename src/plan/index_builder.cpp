#include "plan/index_builder.hpp"

#include "base/trace.hpp"
#include "plan/costs.hpp"

namespace condjoin {
namespace {

// A compact result chooses a form for each block, which takes a few rows to pay.
constexpr double kLeastCompactBlockRows = 64;

PreparedRight::IndexKey key_of(const JoinPlan& plan, const AccessPath& path) {
  const auto& method = std::get<IndexedPlan>(plan.method);
  PreparedRight::IndexKey key{method.keys_signature, path.strategy, path.dimensions, {}, path.layered};
  if (path.strategy == Strategy::interval) {
    for (const size_t d : path.dimensions) key.shapes.push_back(method.boxes->dimensions()[d].shape);
  }
  if (path.ranked) key.ranking = ranking_key(plan.inputs.right, plan.need.keep);
  return key;
}

// Best first within each group.
ArrangementPtr arrange_by_rank(const std::shared_ptr<const RightKeys>& keys, const Ranking& ranking) {
  Buffer<Row> rows = keys->groups.empty() ? Buffer<Row>(std::span(ranking.order))
                                          : keys->sorted({ranking.ranks.data()}, keys->rows);
  return std::make_shared<Arrangement>(keys, std::move(rows));
}

std::shared_ptr<const RightIndex> build_index(const JoinPlan& plan, const AccessPath& path) {
  const auto& method = std::get<IndexedPlan>(plan.method);
  const std::span<const Dimension> dimensions = method.boxes->dimensions();
  const auto arranged = [&](std::optional<size_t> dimension, bool descending = false) {
    return arrangement_for(plan.inputs, method, dimension, descending);
  };
  const auto ranking = [&] { return path.ranked ? ranking_for(plan.inputs, plan.need.keep) : nullptr; };
  switch (path.strategy) {
    case Strategy::merge:
      return make_merge_index(arranged(path.dimensions[0]));
    case Strategy::sorted:
      if (finds_runs(path, dimensions)) return make_merge_index(arranged(0));
      return make_sorted_index(arranged(path.dimensions[0]), path.dimensions[0]);
    case Strategy::interval: {
      const IntervalRoles roles{path.dimensions[0], path.dimensions[1]};
      return make_interval_index(arranged(roles.sorted, dimensions[roles.sorted].shape == Shape::from),
                                 dimensions, roles, path.layered);
    }
    case Strategy::tree:
      return make_tree_index(method.keys, path.dimensions, ranking().get());
    default:
      if (path.ranked && !method.keys->own_group_shift)
        return make_scan_index(arrange_by_rank(method.keys, *ranking()));
      return make_scan_index(arranged(std::nullopt));
  }
}

}  // namespace

ArrangementPtr arrangement_for(const JoinInputs& inputs, const IndexedPlan& method,
                               std::optional<size_t> dimension, bool descending) {
  const Phase phase("index");
  return inputs.prepared->arrangements.get({method.keys_signature, dimension, descending}, [&] {
    return dimension ? Arrangement::by_key(method.keys, *dimension, descending)
                     : Arrangement::by_row(method.keys);
  });
}

bool finds_runs(const AccessPath& path, std::span<const Dimension> dimensions) {
  const bool is_one_window =
      path.strategy == Strategy::sorted && dimensions.size() == 1 && dimensions[0].is_range();
  return dimensions.empty() || is_one_window || path.strategy == Strategy::merge;
}

bool is_built(const JoinPlan& plan, const AccessPath& path) {
  return plan.inputs.prepared->indexes.peek(key_of(plan, path)) != nullptr;
}

std::shared_ptr<const RightIndex> index_for(const JoinPlan& plan, const AccessPath& path) {
  const Phase phase("index");
  return plan.inputs.prepared->indexes.get(key_of(plan, path), [&] { return build_index(plan, path); });
}

std::unique_ptr<Prober> open_indexed(const JoinPlan& plan, std::shared_ptr<TestBudget> budget) {
  const auto& method = std::get<IndexedPlan>(plan.method);
  std::unique_ptr<Prober> prober = make_index_prober(
      method.boxes, method.index ? method.index : index_for(plan, method.path()), std::move(budget));
  const Need::Purpose purpose = plan.need.purpose;
  const double listed = purpose == Need::Purpose::pairs ? plan.estimates.matches_per_row.value_or(0) : 0;
  const double least = purpose == Need::Purpose::compact ? kLeastCompactBlockRows : 1;
  prober->block_rows = static_cast<size_t>(
      std::clamp<double>(cost::kBlock / (1 + method.path().row_cost + listed), least, kBlockRows));
  return prober;
}

}  // namespace condjoin
