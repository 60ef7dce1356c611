// A job's `params`: the values of the `$name`s in its expressions.
#pragma once

#include "jobs/config_reader.hpp"

namespace condjoin {

// Adds the members of the `params` of `map`, if it has one. They replace any of the same name.
void read_parameters(ConfigReader& config, const YamlNode& map, JobParameters& into);

// A list holds strings, which match a cell's text form as the list of a `join` entry does.
Parameters values_of(const JobParameters& parameters);

}  // namespace condjoin
