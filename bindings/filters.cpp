// Filters for Python: lists of identifiers, Tablassert's entries, and expressions with their parameters.
#include <nanobind/stl/map.h>

#include "base/error.hpp"
#include "bindings.hpp"
#include "compat/row_filter.hpp"
#include "expr/condition.hpp"
#include "expr/evaluate.hpp"
#include "expr/membership.hpp"
#include "expr/parameters.hpp"
#include "expr/parser.hpp"
#include "kernels/gather.hpp"

namespace condjoin::python {
namespace {

// How many items of a list ahead of the one in hand the memory is asked for.
constexpr size_t kItemsAhead = 16;

// The bytes are valid while `text` lives.
std::string_view utf8_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes) return {bytes, static_cast<size_t>(size)};
  PyErr_Clear();
  fail(ErrorKind::value, "option-invalid",
       "The string {} is not valid Unicode. Decode its source with the right encoding.",
       nb::repr(text).c_str());
}

// A list of nothing but strings, or nothing but int64 values, needs no Arrow library. None is left out.
std::optional<Table> read_plain_list(const nb::list& values) {
  const size_t size = values.size();
  check_row_limit(size);
  const auto item_at = [&](size_t i) { return NB_LIST_GET_ITEM(values.ptr(), static_cast<Py_ssize_t>(i)); };
  size_t first = 0;
  while (first < size && item_at(first) == Py_None) ++first;
  const bool integers = first < size && PyLong_CheckExact(item_at(first));
  Buffer<int64_t> numbers(integers ? size : 0);
  Buffer<std::string_view> texts(integers ? 0 : size);
  size_t count = 0;
  for (size_t i = 0; i < size; ++i) {
    __builtin_prefetch(item_at(std::min(i + kItemsAhead, size - 1)));
    PyObject* item = item_at(i);
    if (item == Py_None) continue;
    if (integers ? !PyLong_CheckExact(item) : !PyUnicode_Check(item)) return std::nullopt;
    int overflow = 0;
    if (integers) {
      numbers[count++] = PyLong_AsLongLongAndOverflow(item, &overflow);
    } else {
      texts[count++] = utf8_of(item);
    }
    if (overflow != 0) return std::nullopt;
  }
  return Table{{integers ? make_column("", make_type("l"), std::move(numbers)).slice(0, count)
                         : make_text_column("", make_type("U"), {texts.data(), count})},
               count};
}

// `copy` is for a set that outlives the call, since the caller may then write to its array.
std::shared_ptr<KeySet> make_key_set(const Table& values, bool copy) {
  const Column& column = only_column(values);
  if (!copy) return std::make_shared<KeySet>(column);
  return run_released(0, [&] { return std::make_shared<KeySet>(take(column, every_row(values.rows))); });
}

Spelled spell(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return {std::string(utf8_of(value)), true};
  return {std::string(utf8_of(nb::str(value))), false};
}

// `comparator` is None, a scalar, a list or a KeySet.
Entry make_entry(std::optional<std::string> column, std::optional<std::string> name, std::string comparison,
                 nb::handle comparator, bool regex) {
  Entry entry{std::move(column), std::move(name), std::move(comparison)};
  entry.regex = regex;
  if (nb::isinstance<KeySet>(comparator)) {
    entry.shape = Entry::Shape::file;
    entry.keys = nb::cast<std::shared_ptr<KeySet>>(comparator);
  } else if (nb::isinstance<nb::list>(comparator)) {
    entry.shape = Entry::Shape::list;
    for (const nb::handle member : comparator) entry.comparator.push_back(spell(member));
  } else if (nb::isinstance<nb::dict>(comparator)) {
    entry.shape = Entry::Shape::other;
  } else if (!comparator.is_none()) {
    entry.shape = Entry::Shape::scalar;
    entry.comparator = {spell(comparator)};
  }
  return entry;
}

// Each of `columns` is a table of one column, and that column's new name.
Table side_by_side(size_t rows, const std::vector<std::pair<Table, std::string>>& columns) {
  Table table{.rows = rows};
  for (const auto& [single, name] : columns) table.columns.emplace_back(single.columns.at(0)).name = name;
  return table;
}

// A dictionary from its two columns. Every index is below the number of labels.
Table with_labels(const Table& indices, const Table& labels) {
  const Column& plain = indices.columns.at(0);
  Type type = plain.type();
  type.labels = labels.columns.at(0).type_ptr();
  const auto shared = std::make_shared<Chunk>(only_chunk(labels.columns[0]));
  std::vector<Chunk> chunks = plain.chunks();
  for (Chunk& chunk : chunks) chunk.labels = shared;
  return {{plain.with_data(std::make_shared<Type>(std::move(type)), std::move(chunks))}, indices.rows};
}

// The rows that a filter keeps.
struct KeptRows {
  Column kept;  // of booleans, over `mask`
  std::shared_ptr<const RowMask> mask;
  std::vector<std::pair<std::string, std::string>> warnings;

  KeptRows(RowMask bits, size_t rows) : mask(std::make_shared<RowMask>(std::move(bits))) {
    kept = {
        "", make_type("b"), {Chunk{.length = rows, .buffers = {nullptr, mask->data()}, .owners = {mask}}}};
  }
  void warn(const std::optional<Warning>& warning) {
    if (warning) warnings.emplace_back(warning->code, warning->detail);
  }
};

KeptRows select_in(const Table& cells, const KeySet& keys, bool anti, size_t threads) {
  return run_released(threads, [&] {
    Membership members = select_members(cells.columns.at(0), keys, anti);
    KeptRows rows(std::move(members.rows), cells.rows);
    rows.warn(members.warning);
    return rows;
  });
}

KeptRows select_rows(RowFilter& filter, const Table& cells, size_t first_row, size_t threads) {
  return run_released(threads, [&] {
    KeptRows rows(filter.select(cells, first_row), cells.rows);
    for (const ListReport& report : filter.reports()) rows.warn(report.warning);
    return rows;
  });
}

struct RowCondition {
  Expr expr;
};

KeptRows select_where(const RowCondition& condition, const Table& cells, size_t threads) {
  return run_released(threads,
                      [&] { return KeptRows(rows_passing(condition.expr, Side::left, cells), cells.rows); });
}

void bind_expressions(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_static("spelled", spelled_parameter, "text"_a)
      .def_static("of_string",
                  [](const nb::str& text) { return string_parameter(std::string(utf8_of(text))); })
      .def_static("of_list", [](std::shared_ptr<KeySet> keys) { return Parameter{.list = std::move(keys)}; })
      .def_static("of_value", [](const Table& one) {
        return one.rows == 0 ? null_parameter() : Parameter{only_column(one)};
      });
  nb::class_<RowCondition>(module, "RowCondition")
      .def("__init__",
           [](RowCondition* self, const nb::str& text, const Parameters& parameters) {
             new (self) RowCondition{parse_row_filter(utf8_of(text), parameters)};
           })
      .def_prop_ro("columns", [](const RowCondition& self) { return self.expr.columns(Side::left); })
      // Some of what every passing row satisfies, as a join's conditions on its left side.
      .def_prop_ro("conditions",
                   [](const RowCondition& self) {
                     std::vector<Expr> parts = self.expr.conjuncts();
                     if (parts.size() > kMaxConditions)
                       parts.erase(parts.begin() + kMaxConditions, parts.end());
                     return Conditions{.on = std::move(parts)};
                   })
      .def("select", select_where, "cells"_a, "threads"_a);
}

Table take_selected(const KeptRows& rows, const Table& payload, size_t threads) {
  return run_released(threads, [&] { return take_where(payload, *rows.mask); });
}

}  // namespace

void bind_filters(nb::module_& module) {
  module.def("read_plain_list", read_plain_list, "values"_a,
             nb::sig("def read_plain_list(values: list[object]) -> Table | None"));
  module.def(
      "suggestion",
      [](std::string_view given, const std::vector<std::string>& choices) {
        return suggestion(given, choices);
      },
      "given"_a, "choices"_a);
  module.def("side_by_side", side_by_side, "rows"_a, "columns"_a);
  module.def("with_labels", with_labels, "indices"_a, "labels"_a);
  nb::class_<KeptRows>(module, "KeptRows")
      .def_ro("warnings", &KeptRows::warnings)
      .def_prop_ro("kept",
                   [](const KeptRows& rows) {
                     return Table{{rows.kept}, rows.kept.size()};
                   })
      .def("take", take_selected, "payload"_a, "threads"_a);
  nb::class_<KeySet>(module, "KeySet")
      .def_static("of", make_key_set, "values"_a, "copy"_a)
      .def_prop_ro("values",
                   [](const KeySet& keys) {
                     return Table{{keys.values()}, keys.values().size()};
                   })
      .def_prop_ro("is_text", &KeySet::is_text)
      .def_prop_ro("size", [](const KeySet& keys) { return run_released(0, [&] { return keys.size(); }); });
  nb::class_<Entry>(module, "Entry")
      .def_static("of", make_entry, "column"_a.none(), "name"_a.none(), "comparison"_a, "comparator"_a.none(),
                  "regex"_a)
      .def_prop_ro("is_ordering", [](const Entry& entry) { return is_ordering(comparison_of(entry)); });
  nb::class_<RowFilter>(module, "RowFilter")
      .def(
          "__init__",
          [](RowFilter* self, std::vector<Entry> entries) {
            new (self) RowFilter(std::move(entries), false);
          },
          "entries"_a)
      .def("find_columns", &RowFilter::find_columns, "names"_a)
      .def("select", select_rows, "cells"_a, "first_row"_a, "threads"_a);
  bind_expressions(module);
  module.def("select_in", select_in, "cells"_a, "keys"_a, "anti"_a, "threads"_a);
}

}  // namespace condjoin::python
