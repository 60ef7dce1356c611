// Cells between Python's file libraries and the engine.
#include "base/machine.hpp"
#include "bindings.hpp"
#include "io/json_cells.hpp"
#include "io/list_lines.hpp"
#include "io/parquet_footer.hpp"
#include "io/repetition.hpp"
#include "io/stored_cells.hpp"
#include "kernels/text_form.hpp"

namespace condjoin::python {
namespace {

using Stored = StoredCells::Stored;

std::string_view utf8_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!data) throw nb::python_error();
  return {data, static_cast<size_t>(size)};
}

// A JSON number is the bytes of its spelling. Python's parser has bounded the depth.
void append_json(nb::handle value, std::string& out) {
  if (nb::isinstance<nb::bytes>(value)) {
    out += PyBytes_AsString(value.ptr());
  } else if (nb::isinstance<nb::str>(value)) {
    append_json_string(utf8_of(value), out);
  } else if (nb::isinstance<nb::dict>(value) || nb::isinstance<nb::list>(value)) {
    const bool is_object = nb::isinstance<nb::dict>(value);
    out += is_object ? '{' : '[';
    const size_t start = out.size();
    for (const nb::handle item : value) {
      if (out.size() > start) out += ',';
      append_json(item, out);
      if (is_object) append_json(value[item], out += ':');
    }
    out += is_object ? '}' : ']';
  } else {
    out += value.is_none() ? "null" : value.ptr() == Py_True ? "true" : "false";
  }
}

void add_object(StoredCells& cells, const nb::dict& object) {
  for (const auto [key, value] : object) {
    const size_t column = cells.column_named(utf8_of(key));
    if (nb::isinstance<nb::str>(value)) {
      cells.set(column, utf8_of(value), Stored::string);
    } else if (!value.is_none()) {
      std::string json;
      append_json(value, json);
      cells.set(column, json, Stored::value);
    }
  }
  cells.end_row(true);
}

// A workbook has only floats, and shows the whole ones without a point.
std::string spell_sheet_value(nb::handle value) {
  if (PyBool_Check(value.ptr())) return value.ptr() == Py_True ? "true" : "false";
  if (!PyFloat_Check(value.ptr())) return nb::str(value).c_str();
  const double number = PyFloat_AsDouble(value.ptr());
  static const TextForm form(Type::parse("g"));
  std::string text;
  form.append(&number, text);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

void add_sheet_row(StoredCells& cells, const nb::list& row, bool keep_if_blank) {
  for (size_t column = 0; column < row.size(); ++column) {
    const nb::handle value = row[column];
    if (!nb::isinstance<nb::str>(value)) {
      cells.set(column, spell_sheet_value(value), Stored::value);
    } else if (const std::string_view text = utf8_of(value); !text.empty()) {
      cells.set(column, text, Stored::string);
    }
  }
  cells.end_row(keep_if_blank);
}

}  // namespace

void bind_cells(nb::module_& module) {
  nb::class_<StoredCells>(module, "StoredCells")
      .def(nb::init<>())
      .def("add_object", add_object, nb::sig("def add_object(self, members: dict[str, object], /) -> None"))
      .def("add_sheet_row", add_sheet_row,
           nb::sig("def add_sheet_row(self, row: Sequence[object], keep_if_blank: bool, /) -> None"))
      .def("take_text", [](StoredCells& cells) {
        const std::string text = cells.take_text();
        return nb::bytes(text.data(), text.size());
      });
  nb::class_<ParquetJoiner>(module, "ParquetJoiner")
      .def(nb::init<>())
      .def(
          "add",
          [](ParquetJoiner& joiner, const nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>& bytes) {
            const std::string_view file(static_cast<const char*>(bytes.data()), bytes.nbytes());
            const std::string_view part = joiner.add(file);
            return std::pair(part.begin() - file.begin(), part.end() - file.begin());
          },
          nb::sig("def add(self, file: memoryview, /) -> tuple[int, int]"))
      .def("footer", [](const ParquetJoiner& joiner) {
        const std::string footer = joiner.footer();
        return nb::bytes(footer.data(), footer.size());
      });
  module.def("list_lines", [](std::string_view text) {
    const Column lines = list_lines(text);
    return Table{{lines}, lines.size()};
  });
  module.def("default_threads", default_threads);
  module.def("repeating_columns", repeating_columns);
  module.def("as_text", [](Table table) {
    for (Column& column : table.columns) column = to_text_or_json(column);
    return table;
  });
}

}  // namespace condjoin::python
