// The root of a tree of steps. It reads a source, less the parts that none of its followers needs.
#pragma once

#include "jobs/step.hpp"

namespace condjoin {

// `marked_columns` are for BrokenCells.
StepPtr make_read_step(const SourceReader& reader, Storage& storage, std::vector<size_t> marked_columns = {});

}  // namespace condjoin
