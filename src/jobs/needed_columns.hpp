// Which of a source's columns a job can look at or write. The others need not be read.
#pragma once

#include "jobs/job.hpp"

namespace condjoin {

// The join, where an aggregate's argument such as p-value is one column if the right side has that name.
JoinSpec with_whole_names(JoinSpec join, std::span<const std::string> right_names);

// A flag for each of `names`, the source's columns. It errs towards needing a column.
// The reader itself adds those of `where` and `fill_down`.
std::vector<bool> needed_columns(const Job& job, const Source& source, std::span<const std::string> names);

}  // namespace condjoin
