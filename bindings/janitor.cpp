// The three calls behind the pyjanitor layer.
#include "compat/janitor.hpp"

#include "bindings.hpp"

namespace condjoin::python {

void bind_janitor(nb::module_& module) {
  module.def("janitor_join", [](const Conditions& conditions, const Input& left, const Input& right,
                                std::tuple<bool, bool, bool> stretches, std::string_view keep) {
    const janitor::Stretches wanted{std::get<0>(stretches), std::get<1>(stretches), std::get<2>(stretches)};
    const Context context = python_context(0);
    janitor::Joined joined =
        run_released(context, [&] { return janitor::join(conditions, left, right, wanted, keep, context); });
    return std::tuple(std::move(joined.table), joined.pairs, joined.left_only);
  });
  module.def("janitor_blocks", [](const Conditions& conditions, const Table& left, const Table& right) {
    const Context context = python_context(0);
    janitor::Blocks blocks =
        run_released(context, [&] { return janitor::blocks(conditions, left, right, context); });
    return std::tuple(to_numpy(std::move(blocks.left_rows)), to_numpy(std::move(blocks.positions)),
                      to_numpy(std::move(blocks.starts)), to_numpy(std::move(blocks.ends)));
  });
  module.def("janitor_aggregate", [](const Conditions& conditions, const Table& target, const Input& source,
                                     const std::vector<Aggregate>& aggregates, bool reverse) {
    const Context context = python_context(0);
    return run_released(context, [&] {
      return janitor::aggregate(conditions, target, source, aggregates, reverse, context);
    });
  });
}

}  // namespace condjoin::python
