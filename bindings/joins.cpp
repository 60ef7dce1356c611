// Running a join from Python: the operator, its stored matches, and its streams.
#include "arrow/import.hpp"
#include "base/error.hpp"
#include "bindings.hpp"
#include "exec/explain.hpp"
#include "exec/join_stream.hpp"
#include "plan/strategy.hpp"

namespace condjoin::python {
namespace {

using WithoutGil = nb::call_guard<GilReleased>;

// The pairs at positions [begin, end) of the promised order.
std::pair<Array<int64_t>, Array<int64_t>> pairs_between(const Matches& matches, uint64_t begin, uint64_t end,
                                                        size_t threads) {
  const Context context = python_context(threads);
  SizeLimit(context, 2 * sizeof(int64_t)).require(static_cast<double>(end - begin));
  Buffer<int64_t> left(end - begin), right(end - begin);
  run_released(context, [&] { matches.copy_pairs(begin, left, right); });
  return {to_numpy(std::move(left)), to_numpy(std::move(right))};
}

void bind_matches(nb::module_& module) {
  nb::class_<Matches>(module, "Matches")
      .def_prop_ro("size", &Matches::pairs)
      .def_prop_ro("nbytes", &Matches::bytes)
      .def_prop_ro("forms",
                   [](const Matches& self) {
                     using enum Matches::Form;
                     return std::vector<std::pair<std::string, size_t>>{
                         {"list", self.sections_in(list)},
                         {"runs", self.sections_in(runs)},
                         {"mask", self.sections_in(mask)},
                         {"deferred", self.sections_in(deferred)}};
                   })
      .def("counts",
           [](const Matches& self) {
             Buffer<int64_t> counts(self.counts().size());
             std::ranges::copy(self.counts(), counts.data());
             return to_numpy(std::move(counts));
           })
      .def("pairs", pairs_between, "begin"_a, "end"_a, "threads"_a)
      .def("blocks", [](const Matches& self, size_t threads) {
        const Context context = python_context(threads);
        const auto check = [&](uint64_t size) {
          SizeLimit(context, sizeof(int64_t)).require(static_cast<double>(size));
        };
        Matches::Blocks blocks = run_released(context, [&] { return self.blocks(check); });
        return std::tuple(to_numpy(std::move(blocks.starts)), to_numpy(std::move(blocks.ends)),
                          to_numpy(std::move(blocks.positions)));
      });
}

void bind_streams(nb::module_& module) {
  nb::class_<StreamReader>(module, "StreamReader")
      .def(
          "__init__",
          [](StreamReader* self, const nb::capsule& stream) { new (self) StreamReader(stream_in(stream)); },
          nb::sig("def __init__(self, stream: object, /) -> None"))
      .def("empty_table", &StreamReader::empty_table)
      .def("next", [](StreamReader& self) { return run_released(1, [&] { return self.next(); }); });

  nb::class_<JoinStream>(module, "JoinStream")
      .def("__init__",
           [](JoinStream* self, const JoinOperator& join, const Input& shape, size_t batch_rows) {
             const GilReleased released;
             new (self) JoinStream(join, shape, batch_rows);
           })
      .def_prop_ro("empty_result", &JoinStream::empty_result, nb::rv_policy::copy)
      .def("push", &JoinStream::push, WithoutGil())
      .def("finish", &JoinStream::finish, WithoutGil())
      .def("next", &JoinStream::next, WithoutGil());
}

}  // namespace

void bind_joins(nb::module_& module) {
  bind_matches(module);
  nb::class_<PreparedRight>(module, "PreparedRight").def("__init__", [](PreparedRight* self) {
    new (self) PreparedRight(true);
  });
  nb::class_<JoinOperator>(module, "JoinOperator")
      .def(
          "__init__",
          [](JoinOperator* self, const JoinRequest& request, const Input& right,
             std::shared_ptr<PreparedRight> prepared, size_t threads) {
            new (self) JoinOperator(request, right, python_context(threads), std::move(prepared));
          },
          "request"_a, "right"_a, "prepared"_a.none(), "threads"_a)
      .def("run", &JoinOperator::run, WithoutGil())
      .def("count_pairs", &JoinOperator::count_pairs, WithoutGil())
      .def("count",
           [](const JoinOperator& self, const Table& left, int side) {
             return to_numpy(run_released(self.context(), [&] { return self.count(left, side_of(side)); }));
           })
      .def("matches", &JoinOperator::matches, WithoutGil())
      .def("explain", explain, WithoutGil());
  bind_streams(module);

  module.def("strategy_names", strategy_names);
  module.def(
      "force_strategy",
      [](const std::optional<std::string>& name) {
        if (name) choose_option("strategy", *name, strategy_names());
        set_forced_strategy(name.value_or(""));
      },
      "name"_a.none());
}

}  // namespace condjoin::python
