// Reads the keys of a source, in a job or as a list, into a Selection.
#pragma once

#include "jobs/config_reader.hpp"
#include "jobs/job.hpp"

namespace condjoin {

// A path, or a map of a source's keys.
Selection parse_selection(ConfigReader& config, const YamlNode& node);

// Adds the `types` of `map`.
void parse_types(ConfigReader& config, const YamlNode& map, ColumnTypes& into);

// Copies a section's `types` into those of its sources that have a `where`, which is typed by them too.
void share_types_with_where(Section& section);

// As `kind` spells it.
std::string_view kind_name(SourceKind kind);

struct FileEnding {
  std::string extension;    // in lower case, without the dot or the compression's
  std::string compression;  // as in Source
};
FileEnding ending_of(std::string_view path);

}  // namespace condjoin
