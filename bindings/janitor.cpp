#include "compat/janitor.hpp"

#include "bindings.hpp"

namespace condjoin::python {

void bind_janitor(nb::module_& module) {
  module.def("janitor_join", [](const Conditions& conditions, const Input& left, const Input& right,
                                std::tuple<bool, bool, bool> stretches, std::string_view keep) {
    const janitor::Stretches wanted{std::get<0>(stretches), std::get<1>(stretches), std::get<2>(stretches)};
    janitor::Joined joined =
        run_released(0, [&] { return janitor::join(conditions, left, right, wanted, parse_keep(keep)); });
    return std::tuple(std::move(joined.table), joined.pairs, joined.left_only);
  });
  module.def("janitor_blocks", [](const Conditions& conditions, const Table& left, const Table& right) {
    janitor::Blocks blocks = run_released(0, [&] { return janitor::blocks(conditions, left, right); });
    return std::tuple(to_numpy(std::move(blocks.left_rows)), to_numpy(std::move(blocks.positions)),
                      to_numpy(std::move(blocks.starts)), to_numpy(std::move(blocks.ends)));
  });
  module.def("janitor_aggregate", [](const Conditions& conditions, const Table& target, const Input& source,
                                     const std::vector<Aggregate>& aggregates, bool reverse) {
    return run_released(0,
                        [&] { return janitor::aggregate(conditions, target, source, aggregates, reverse); });
  });
}

}  // namespace condjoin::python
