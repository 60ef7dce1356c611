// Tells the user which sheet was read, where a workbook has several and the job names none.
#pragma once

#include "condjoin/error.hpp"
#include "jobs/storage.hpp"

namespace condjoin {

// That sheet's name, or nothing for any other source.
std::string default_sheet(const Source& source, Storage& storage);

// A column is often missing because the table is on another sheet. This gives `error` with that advice, if it
// is about such a workbook in `section`.
std::optional<Error> with_sheet_advice(const Error& error, const Section& section, Storage& storage);

}  // namespace condjoin
