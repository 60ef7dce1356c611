// Cells between Python's file libraries and the engine.
#include <fmt/format.h>
#include <nanobind/stl/map.h>

#include "base/machine.hpp"
#include "bindings.hpp"
#include "io/repetition.hpp"
#include "io/sheet_cells.hpp"
#include "io/sheet_survey.hpp"
#include "kernels/text_form.hpp"

namespace condjoin::python {
namespace {

// Reads from a Python file. The caller holds the GIL.
ReadBytes reader_of(nb::handle file) {
  return [file](std::span<char> into) {
    const auto block = nb::cast<nb::bytes>(file.attr("read")(into.size()));
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    std::copy_n(block.c_str(), block.size(), into.data());
    return block.size();
  };
}

// Built as the module loads: a child that is forked while a function's static is being built would hang.
const TextForm kFloatForm(Type::parse("g"));

// A workbook has only floats, and shows the whole ones without a point.
std::string spell_number(double number) {
  std::string text;
  kFloatForm.append(&number, text);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

// As the format [h]:mm:ss shows a timedelta.
std::string spell_duration(nb::handle span) {
  const bool is_negative = nb::cast<int>(span.attr("days")) < 0;
  const nb::object size = is_negative ? -span : nb::borrow(span);
  const int64_t hours = nb::cast<int64_t>(size.attr("days")) * 24;
  const int seconds = nb::cast<int>(size.attr("seconds"));
  const int microseconds = nb::cast<int>(size.attr("microseconds"));
  return fmt::format("{}{}:{:02}:{:02}{}", is_negative ? "-" : "", hours + seconds / 3600, seconds / 60 % 60,
                     seconds % 60, microseconds > 0 ? fmt::format(".{:06}", microseconds) : "");
}

// `value` is what python-calamine gives for a cell. Python's stable ABI has no checks for dates, times and
// durations, so they are known by their attributes.
void set_cell(SheetText& sheet, size_t column, nb::handle value) {
  if (PyUnicode_Check(value.ptr())) {
    if (auto text = nb::cast<std::string>(value); !text.empty())
      sheet.set(column, std::move(text), Stored::string);
  } else if (PyBool_Check(value.ptr())) {
    sheet.set(column, nb::cast<bool>(value) ? "true" : "false", Stored::boolean);
  } else if (PyFloat_Check(value.ptr())) {
    const std::string text = spell_number(nb::cast<double>(value));
    sheet.set(column, text, type_by_spelling(text));
  } else if (PyLong_Check(value.ptr()) || nb::hasattr(value, "isoformat")) {
    const std::string text = nb::str(value).c_str();
    sheet.set(column, text, type_by_spelling(text));
  } else if (nb::hasattr(value, "days")) {
    sheet.set(column, spell_duration(value), Stored::duration);
  } else {
    sheet.set_error(column, nb::cast<std::string>(value.attr("value")));
  }
}

void add_row(SheetText& sheet, size_t first_column, const nb::list& row) {
  for (size_t i = 0; i < row.size(); ++i) set_cell(sheet, first_column + i, row[i]);
  sheet.end_row();
}

void bind_surveys(nb::module_& module) {
  nb::class_<SheetSurvey>(module, "SheetSurvey")
      .def(nb::init<>())
      .def("add_merged_cell", [](SheetSurvey& survey, size_t row, size_t column, size_t last_row) {
        survey.merged_cells.push_back({row, column, last_row});
      });
  module.def("survey_shared_strings", [](nb::handle xml, const nb::bytes& file) {
    return survey_shared_strings(reader_of(xml), file.c_str());
  });
  module.def("survey_xlsx_sheet", [](nb::handle xml, const std::vector<size_t>& shared_string_sizes,
                                     bool awaits_calculation, const nb::bytes& file) {
    return survey_xlsx_sheet(reader_of(xml), shared_string_sizes, awaits_calculation, file.c_str());
  });
  module.def("survey_ods_sheets", [](nb::handle xml, const nb::bytes& file) {
    return survey_ods_sheets(reader_of(xml), file.c_str());
  });
}

}  // namespace

void bind_cells(nb::module_& module) {
  bind_surveys(module);
  nb::class_<StoredCells>(module, "StoredCells").def_rw("sheet", &StoredCells::sheet);
  nb::class_<SheetText>(module, "SheetText")
      .def("__init__",
           [](SheetText* sheet, SheetSurvey survey, size_t first_column, bool keeps_blank_rows,
              const nb::bytes& file) {
             new (sheet) SheetText(std::move(survey), first_column, keeps_blank_rows, file.c_str());
           })
      .def("add_row", add_row,
           nb::sig("def add_row(self, first_column: int, row: Sequence[object], /) -> None"))
      .def("finish", &SheetText::finish)
      .def("take_text", [](SheetText& sheet) {
        const std::string text = sheet.take_text();
        return nb::bytes(text.data(), text.size());
      });
  nb::enum_<SheetType>(module, "SheetType")
      .value("text", SheetType::text)
      .value("number", SheetType::number)
      .value("boolean", SheetType::boolean)
      .value("date", SheetType::date)
      .value("timestamp", SheetType::timestamp)
      .value("time", SheetType::time)
      .value("duration", SheetType::duration);
  module.def("default_threads", default_threads);
  module.def("repeating_columns", repeating_columns);
}

}  // namespace condjoin::python
