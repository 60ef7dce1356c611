// What Dask's tasks need of the engine: placing rows in shards, and merging what the shards found.
#include "bindings.hpp"
#include "partition/partials.hpp"
#include "partition/placement.hpp"
#include "partition/shard_validation.hpp"

namespace condjoin::python {
namespace {

template <class T>
using Given = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const Given<T>& array) {
  return {array.data(), array.size()};
}

// A placement travels as its words and its two tables.
auto plan(const Conditions& conditions, const Table& left, const Given<double>& left_weights,
          const Table& right, const Given<double>& right_weights, size_t shards) {
  const Placement placement = run_released(1, [&] {
    return plan_placement(conditions, {left, span_of(left_weights)}, {right, span_of(right_weights)}, shards);
  });
  return std::tuple(to_numpy(Buffer<uint64_t>(placement.encode())), placement.left, placement.right);
}

auto route_rows(const Conditions& conditions, const Given<uint64_t>& words, const Table& left,
                const Table& right, int side, const Table& rows, size_t partition, size_t threads) {
  Routes routes = run_released(threads, [&] {
    return route(conditions, Placement::decode(span_of(words), left, right), side_of(side), rows, partition);
  });
  return std::tuple(to_numpy(std::move(routes.starts)), to_numpy(std::move(routes.rows)),
                    to_numpy(std::move(routes.repeated)));
}

auto aggregate_shard(const JoinOperator& join, const Table& left, const Given<int64_t>& left_ids,
                     const Given<int64_t>& right_ids) {
  Partials partials = run_released(join.context(), [&] {
    return aggregate_partly(join, {left, span_of(left_ids)}, span_of(right_ids));
  });
  return std::tuple(to_numpy(std::move(partials.ids)), to_numpy(std::move(partials.records)),
                    to_numpy(std::move(partials.picks)));
}

// The right side of `join` has the picked rows.
Table merge(const JoinOperator& join, const Input& left, int64_t first_id, const Given<uint8_t>& records,
            const Given<int64_t>& right_ids) {
  return run_released(join.context(), [&] {
    return merge_partials(
        left.payload, first_id, span_of(records), {join.right().keys, span_of(right_ids)},
        join.right().payload, join.request().aggregates,
        join.request().how == How::inner ? Aggregation::Rows::matched : Aggregation::Rows::all);
  });
}

}  // namespace

void bind_shards(nb::module_& module) {
  module.def("rows_to_sample", [](size_t rows, size_t partitions, size_t shards) {
    return to_numpy(rows_to_sample(rows, partitions, shards));
  });
  module.def("plan_placement", plan);
  module.def("route", route_rows);
  module.def("aggregate_partly", aggregate_shard);
  module.def("merge_partials", merge);
  module.def("require_one_match", [](int side, const Given<int64_t>& ids, const Given<uint32_t>& counts) {
    require_one_match(side_of(side), span_of(ids), span_of(counts));
  });
}

}  // namespace condjoin::python
