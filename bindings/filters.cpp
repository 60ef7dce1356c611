#include <numeric>

#include "base/error.hpp"
#include "bindings.hpp"
#include "column/gather.hpp"
#include "filter/row_filter.hpp"

namespace condjoin::python {
namespace {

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
  const std::span<PyObject*> items(PySequence_Fast_ITEMS(values.ptr()), values.size());
  check_row_limit(items.size());
  const auto first = std::ranges::find_if(items, [](PyObject* item) { return item != Py_None; });
  const bool integers = first != items.end() && PyLong_CheckExact(*first);
  Buffer<int64_t> numbers(integers ? items.size() : 0);
  Buffer<std::string_view> texts(integers ? 0 : items.size());
  size_t count = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    __builtin_prefetch(items[std::min(i + 16, items.size() - 1)]);
    PyObject* item = items[i];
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
  if (values.columns.size() != 1) {
    fail(ErrorKind::type, "type-unsupported", "The values have {} columns. Give one column of identifiers.",
         values.columns.size());
  }
  if (!copy) return std::make_shared<KeySet>(values.columns[0]);
  return run_released(0, [&] {
    Buffer<Row> rows(values.rows);
    std::iota(rows.begin(), rows.end(), 0);
    return std::make_shared<KeySet>(take(values.columns[0], rows));
  });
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

using Filtered = std::pair<Table, std::vector<std::pair<std::string, std::string>>>;

void add_warning(Filtered& result, const std::optional<Warning>& warning) {
  if (warning) result.second.emplace_back(warning->code, warning->detail);
}

Filtered filter_in(const Table& cells, const Table& payload, const KeySet& keys, bool anti, size_t threads) {
  return run_released(threads, [&] {
    const Membership members = select_members(cells.columns.at(0), keys, anti);
    Filtered result{take_where(payload, members.rows), {}};
    add_warning(result, members.warning);
    return result;
  });
}

Filtered filter_rows(RowFilter& filter, const Table& cells, const Table& payload, size_t threads) {
  return run_released(threads, [&] {
    Filtered result{take_where(payload, filter.select(cells)), {}};
    for (const ListReport& report : filter.reports()) add_warning(result, report.warning);
    return result;
  });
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
      .def("apply", filter_rows, "cells"_a, "payload"_a, "threads"_a);
  module.def("filter_in", filter_in, "cells"_a, "payload"_a, "keys"_a, "anti"_a, "threads"_a);
}

}  // namespace condjoin::python
