// Runs a job: builds its steps, and pushes each source's batches through them.
#pragma once

#include "jobs/staging.hpp"
#include "jobs/step.hpp"

namespace condjoin {

// Runs the sections with these numbers. Those that share a source are fed from one pass over it, and steps
// that they share from the start run once. Lists and right sides are loaded first, likewise.
std::vector<Report> run_sections(const Job& job, std::span<const size_t> numbers, Storage& storage,
                                 const Context& context);

// For a command with one join. A side is staged if that is asked for, or if its keys need it.
StagedJoin stage_join(const Job& job, Storage& storage, bool stages_left, bool stages_right);

// The identifiers in the comparator_file of the job's first entry. Nothing else is read.
std::shared_ptr<const KeySet> read_first_list(const Job& job, Storage& storage);

}  // namespace condjoin
