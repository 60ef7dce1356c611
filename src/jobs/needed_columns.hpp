// Which of a source's columns a job can look at or write. The others need not be read.
#pragma once

#include "jobs/job.hpp"

namespace condjoin {

// A flag for each of `names`, the source's columns. It errs towards needing a column.
std::vector<bool> needed_columns(const Job& job, const Source& source, std::span<const std::string> names);

}  // namespace condjoin
