#include "arrow/import.hpp"
#include "base/error.hpp"
#include "bindings.hpp"
#include "exec/join.hpp"
#include "exec/join_stream.hpp"
#include "plan/strategy.hpp"

namespace condjoin::python {
namespace {

void bind_requests(nb::module_& module) {
  nb::class_<Conditions>(module, "Conditions")
      .def("__init__",
           [](Conditions* self, bool nulls_equal) { new (self) Conditions{.nulls_equal = nulls_equal}; })
      .def("add_text", [](Conditions& self, std::string_view text) { parse_conditions(text, self); })
      .def("add_by", [](Conditions& self, std::string left,
                        std::string right) { self.by.emplace_back(std::move(left), std::move(right)); })
      .def(
          "add_comparison",
          [](Conditions& self, std::string left, std::string right, std::string_view op,
             bool missing_left_differs, bool missing_right_differs) {
            self.on.push_back(compare_columns(std::move(left), std::move(right), op, missing_left_differs,
                                              missing_right_differs));
          },
          "left"_a, "right"_a, "op"_a, "missing_left_differs"_a = false, "missing_right_differs"_a = false)
      .def_ro("by", &Conditions::by)
      .def("__len__", [](const Conditions& self) { return self.on.size() + self.by.size(); })
      .def_prop_ro("left_columns", [](const Conditions& self) { return self.columns(Side::left); })
      .def_prop_ro("right_columns", [](const Conditions& self) { return self.columns(Side::right); });

  nb::class_<JoinOptions>(module, "JoinOptions")
      .def(
          "__init__",
          [](JoinOptions* self, std::string_view how, std::string_view keep, std::string suffix,
             bool indicator, bool positions, std::string_view validate, std::optional<uint64_t> max_rows) {
            new (self) JoinOptions{parse_how(how), parse_keep(keep),         std::move(suffix), indicator,
                                   positions,      parse_validate(validate), max_rows};
          },
          "how"_a = "inner", "keep"_a = "all", "suffix"_a = "_right", "indicator"_a = false,
          "positions"_a = false, "validate"_a = "m:m", "max_rows"_a = nb::none())
      .def_prop_ro("left_only", &JoinOptions::left_only)
      .def_prop_ro("left_columns",
                   [](const JoinOptions& self) {
                     return std::vector(self.keep.rule == Keep::Rule::nearest, self.keep.left_column);
                   })
      .def_prop_ro("right_columns", [](const JoinOptions& self) {
        return std::vector(self.keep.rule >= Keep::Rule::smallest, self.keep.right_column);
      });

  nb::class_<Aggregate>(module, "Aggregate")
      .def(
          "__init__",
          [](Aggregate* self, std::string name, std::string_view function,
             std::optional<std::string> column) {
            new (self) Aggregate(column ? parse_aggregate(std::move(name), function, std::move(column))
                                        : parse_aggregate(std::move(name), function));
          },
          "name"_a, "function"_a, "column"_a = nb::none())
      .def_ro("column", &Aggregate::column)
      .def_prop_ro(
          "adds_up",
          [](const Aggregate& self) { return self.column && self.uses()[0].use == ArgumentUse::computed; })
      .def_prop_ro("picks_value", [](const Aggregate& self) { return !self.carried_columns().empty(); });

  nb::class_<Input>(module, "Input").def(nb::init<Table, Table>(), "keys"_a, "payload"_a);
}

// The pairs at positions [begin, end) of the promised order.
std::pair<Array<int64_t>, Array<int64_t>> pairs_between(const Matches& matches, uint64_t begin, uint64_t end,
                                                        size_t threads) {
  SizeLimit(2 * sizeof(int64_t)).require(static_cast<double>(end - begin));
  Buffer<int64_t> left(end - begin), right(end - begin);
  run_released(threads, [&] { matches.copy_pairs(begin, left, right); });
  return {to_numpy(std::move(left)), to_numpy(std::move(right))};
}

void bind_matches(nb::module_& module) {
  nb::class_<Matches>(module, "Matches")
      .def_prop_ro("size", &Matches::pairs)
      .def_prop_ro("nbytes", &Matches::bytes)
      .def_prop_ro("forms",
                   [](const Matches& self) {
                     const auto forms = self.forms();
                     return std::vector(forms.begin(), forms.end());
                   })
      .def("counts",
           [](const Matches& self) {
             Buffer<int64_t> counts(self.counts().size());
             std::ranges::copy(self.counts(), counts.data());
             return to_numpy(std::move(counts));
           })
      .def("pairs", pairs_between, "begin"_a, "end"_a, "threads"_a)
      .def("blocks", [](const Matches& self, size_t threads) {
        const auto check = [](uint64_t size) {
          SizeLimit(sizeof(int64_t)).require(static_cast<double>(size));
        };
        Matches::Blocks blocks = run_released(threads, [&] { return self.blocks(check); });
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
           [](JoinStream* self, std::shared_ptr<PreparedRight> prepared, const Input& shape,
              const Input& right, const JoinOptions& options, size_t batch_rows, size_t threads) {
             run_released(threads, [&] {
               new (self) JoinStream(std::move(prepared), shape, right, options, batch_rows);
             });
           })
      .def("empty_result", &JoinStream::empty_result)
      .def("push", [](JoinStream& self, const Input& left,
                      size_t threads) { run_released(threads, [&] { self.push(left); }); })
      .def("finish", [](JoinStream& self, size_t threads) { run_released(threads, [&] { self.finish(); }); })
      .def("next", [](JoinStream& self, size_t threads) {
        return run_released(threads, [&] { return self.next(); });
      });
}

}  // namespace

void bind_joins(nb::module_& module) {
  bind_requests(module);
  bind_matches(module);
  using Aggregates = std::vector<Aggregate>;
  nb::class_<PreparedRight>(module, "PreparedRight")
      .def(nb::init<Conditions, bool>(), "conditions"_a, "reused"_a)
      .def("join",
           [](PreparedRight& self, const Input& left, const Input& right, const JoinOptions& options,
              size_t threads) {
             return run_released(threads, [&] { return join(self, left, right, options); });
           })
      .def("aggregate",
           [](PreparedRight& self, const Input& left, const Input& right, const Aggregates& aggregates,
              const JoinOptions& options, size_t threads) {
             return run_released(threads,
                                 [&] { return join_aggregate(self, left, right, aggregates, options.how); });
           })
      .def("count",
           [](PreparedRight& self, const Table& left, const Table& right, size_t threads) {
             return run_released(threads, [&] { return count_pairs(self, left, right); });
           })
      .def("matches",
           [](PreparedRight& self, const Table& left, const Table& right, const JoinOptions& options,
              size_t threads) {
             return run_released(threads, [&] { return find_matches(self, left, right, options.keep); });
           })
      .def("explain",
           [](PreparedRight& self, const Input& left, const Input& right, const JoinOptions& options,
              const Aggregates& aggregates, bool analyze, size_t threads) {
             return run_released(threads,
                                 [&] { return explain(self, left, right, options, aggregates, analyze); });
           });
  bind_streams(module);
  module.def("strategy_names", strategy_names);
  module.def(
      "force_strategy",
      [](const std::optional<std::string>& name) {
        force_strategy(
            name ? std::optional(static_cast<Strategy>(choose_option("strategy", *name, strategy_names())))
                 : std::nullopt);
        set_forced_strategy(name.value_or(""));
      },
      "name"_a.none());
}

}  // namespace condjoin::python
