// A look at a workbook's XML before the library that reads its values (calamine) is given it. That library
// holds a sheet as a full rectangle, with a copy of each string for each cell, and aborts the process if that
// does not fit, so the limits are checked here. Nor does it tell a formula without a value from a blank.
#pragma once

#include <map>

#include "io/delimited_reader.hpp"
#include "io/sheet_text.hpp"

namespace condjoin {

// In all of these, `file` is for messages.

// The bytes in each string of an xlsx file's sharedStrings.xml.
std::vector<size_t> survey_shared_strings(const ReadBytes& xml, const std::string& file);

// Finds the formulas without a value. A program that writes formulas and cannot calculate them may store 0,
// and ask for a full calculation on loading: `awaits_calculation`.
SheetSurvey survey_xlsx_sheet(const ReadBytes& xml, std::span<const size_t> shared_string_sizes,
                              bool awaits_calculation, const std::string& file);

// Finds those formulas, the error cells and the merged cells in each sheet of an ods file's content.xml.
std::map<std::string, SheetSurvey> survey_ods_sheets(const ReadBytes& xml, const std::string& file);

}  // namespace condjoin
