// The parts of a JoinRequest, as Python fills them.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "plan/option_table.hpp"
#include "plan/request.hpp"
#include "plan/skipping.hpp"

namespace condjoin::python {
namespace {

const char* kind_of(const bool* is_on) { return *is_on ? "flag that is on" : "flag"; }
const char* kind_of(const std::optional<uint64_t>*) { return "count"; }
const char* kind_of(const std::string*) { return "text"; }
const char* kind_of(const ColumnSelection*) { return "names"; }
const char* kind_of(const NamedTexts*) { return "expressions"; }

template <class T>
void read_option(nb::handle value, T& into) {
  into = nb::cast<T>(value);
}

// Names, or pairs of a name and its new one.
void read_option(nb::handle value, ColumnSelection& into) {
  std::vector<std::string> names;
  into = nb::try_cast(value, names) ? ColumnSelection(ColumnNames(std::move(names)))
                                    : ColumnSelection(nb::cast<NamedTexts>(value));
}

auto list_options() {
  ResultOptions options;
  std::vector<std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>> listed;
  for (const JoinOption& option : options_of(options)) {
    listed.emplace_back(option.name,
                        std::visit([](const auto* value) { return kind_of(value); }, option.value),
                        option.placeholder, option.summary);
  }
  return listed;
}

// Python has checked the names and the types.
ResultOptions read_options(const nb::dict& given) {
  ResultOptions options;
  const std::vector<JoinOption> table = options_of(options);
  for (const auto [key, value] : given) {
    const auto option = std::ranges::find(table, nb::cast<std::string_view>(key), &JoinOption::name);
    if (option == table.end()) throw nb::key_error("There is no such option.");
    std::visit([value = value](auto* into) { read_option(value, *into); }, option->value);
  }
  return options;
}

void bind_conditions_class(nb::module_& module) {
  nb::class_<Conditions>(module, "Conditions")
      .def(
          "__init__",
          [](Conditions* self, bool nulls_equal, Parameters parameters) {
            new (self) Conditions{.nulls_equal = nulls_equal, .parameters = std::move(parameters)};
          },
          "nulls_equal"_a, "parameters"_a = Parameters())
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
      .def("columns", [](const Conditions& self, int side) { return self.columns(side_of(side)); });
}

}  // namespace

void bind_requests(nb::module_& module) {
  module.def("join_options", list_options);
  bind_conditions_class(module);
  module.def("conditions_on_range",
             [](const Conditions& conditions, int side, const std::string& column, const Table& other) {
               return conditions_on_range(conditions, side_of(side), column, other);
             });

  nb::class_<Aggregate>(module, "Aggregate")
      .def(
          "__init__",
          [](Aggregate* self, std::string name, std::string_view function,
             std::optional<std::string> column) {
            new (self) Aggregate(parse_aggregate(std::move(name), function, std::move(column)));
          },
          "name"_a, "function"_a, "column"_a.none())
      .def_static("from_text",
                  [](std::string name, std::string_view text, const Conditions& conditions,
                     const std::vector<std::string>& right_names) {
                    Aggregate aggregate = parse_aggregate_text(std::move(name), text, conditions.parameters);
                    aggregate.prefer_whole_name([&](const std::string& column) {
                      return std::ranges::count(right_names, column) > 0;
                    });
                    return aggregate;
                  })
      .def_prop_ro("can_merge", &Aggregate::can_merge)
      .def_prop_ro("carried_columns", &Aggregate::carried_columns)
      .def_prop_ro("computed_columns", [](const Aggregate& self) {
        std::vector<std::string> names;
        for (const auto& [values, use] : self.uses()) {
          if (use == ArgumentUse::computed)
            std::ranges::copy(values.columns(Side::right), std::back_inserter(names));
        }
        return names;
      });

  nb::class_<JoinRequest>(module, "JoinRequest")
      .def(
          "__init__",
          [](JoinRequest* self, const Conditions& conditions, const nb::dict& options,
             std::vector<Aggregate> aggregates) {
            new (self) JoinRequest(conditions, read_options(options), std::move(aggregates));
          },
          nb::sig("def __init__(self, conditions: Conditions, options: dict[str, object], "
                  "aggregates: Sequence[Aggregate], /) -> None"))
      .def_ro("conditions", &JoinRequest::conditions)
      .def_ro("aggregates", &JoinRequest::aggregates)
      .def_prop_ro("selects_left_rows", &JoinRequest::selects_left_rows)
      .def_prop_ro("lists_all_pairs", &JoinRequest::lists_all_pairs)
      .def_prop_ro("keeps_left_rows_apart", &JoinRequest::keeps_left_rows_apart)
      .def_prop_ro("may_drop_every_match",
                   [](const JoinRequest& self) { return self.keep.may_drop_every_match(); })
      .def_prop_ro("picks_at_random",
                   [](const JoinRequest& self) { return self.keep.rule == Keep::Rule::random; })
      .def("shown_name", [](const JoinRequest& self, int side,
                            const std::string& name) { return self.shown_name(side_of(side), name); })
      .def("keeps_unmatched",
           [](const JoinRequest& self, int side) { return self.keeps_unmatched(side_of(side)); })
      .def("with_aggregates",
           [](const JoinRequest& self, std::vector<Aggregate> aggregates) {
             return JoinRequest(self.conditions, self.options, std::move(aggregates));
           })
      .def("ignores_unmatched_rows",
           [](const JoinRequest& self, int side) { return ignores_unmatched_rows(self, side_of(side)); })
      .def("allows_one_match",
           [](const JoinRequest& self, int side) { return self.allows_one_match(side_of(side)); })
      .def("key_columns", [](const JoinRequest& self, int side) { return self.key_columns(side_of(side)); })
      .def("carried_columns",
           [](const JoinRequest& self, int side) { return self.carried_columns(side_of(side)); });

  nb::class_<Input>(module, "Input").def(nb::init<Table, Table>(), "keys"_a, "payload"_a);
}

}  // namespace condjoin::python
