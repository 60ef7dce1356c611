#pragma once

#include "job/config_reader.hpp"
#include "job/job.hpp"

namespace condjoin {

// Adds one member of `joins` to a section whose source is set.
void parse_join(ConfigReader& config, const YamlNode& map, Section& section);

}  // namespace condjoin
