// Reads the keys of one join of a job into a JoinSpec.
#pragma once

#include "jobs/config_reader.hpp"
#include "jobs/job.hpp"

namespace condjoin {

// Adds one member of `joins` to a section whose source is set.
void parse_join(ConfigReader& config, const YamlNode& map, Section& section);

}  // namespace condjoin
