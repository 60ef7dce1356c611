// Columns of pandas intervals, which Arrow holds as a struct of two ends with the extension pandas.interval.
#pragma once

#include <optional>

#include "arrow/column.hpp"

namespace condjoin {

struct IntervalKind {
  bool start_counts, end_counts;
};

// Nothing for any other type.
std::optional<IntervalKind> interval_kind(const Type& type);

// The starts of an interval column or, if `upper`, its ends.
Column interval_ends(const Column& intervals, bool upper);

}  // namespace condjoin
