// Reads a job. That reads no data, but checks that the inputs exist and that no output would replace one.
// One error lists every problem.
#pragma once

#include <functional>

#include "jobs/job.hpp"
#include "jobs/yaml_tree.hpp"

namespace condjoin {

// `file` is the job's own path. Relative outputs go under `out_dir`. The `params` of the map `overrides`
// replace the job's own.
Job parse_job(std::string_view text, const std::string& file, const std::string& out_dir,
              const YamlNode& overrides = {});

// For a job that a program has put together, whose problems have no lines. `make_tree` may throw YamlFault.
Job parse_job(const std::function<YamlNodePtr()>& make_tree);

}  // namespace condjoin
