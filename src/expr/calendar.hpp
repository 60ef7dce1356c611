// Functions of dates and times. A zoned time is read on its own zone's wall clock.
#pragma once

#include "expr/values.hpp"

namespace condjoin::ops {

// A day that the new month lacks becomes its last.
Values add_months(const Values& moment, const Values& months);

Values date_of(const Values& moment);
Values time_of_day(const Values& moment);

enum class DatePart { year, month, day, hour, isodow };
Values date_part(const Values& moment, DatePart part);

// The start of the year, quarter, month, week, day, hour, minute, second, millisecond or microsecond.
Values start_of(std::string_view period, const Values& moment);

}  // namespace condjoin::ops
