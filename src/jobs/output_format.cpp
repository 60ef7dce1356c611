#include "jobs/output_format.hpp"

namespace condjoin {
namespace {

using enum OutputFormat;

constexpr Named<OutputFormat> kOtherExtensions[] = {{"tab", tsv},      {"txt", tsv},       {"pq", parquet},
                                                    {"ipc", arrow},    {"feather", arrow}, {"jsonl", ndjson},
                                                    {"gff3", features}};

}  // namespace

bool has_types(OutputFormat format) {
  return format == parquet || format == arrow || format == ndjson || format == xlsx;
}

std::string_view format_name(OutputFormat format) { return name_in(kOutputFormats, format); }

std::optional<OutputFormat> format_by_extension(std::string_view extension) {
  const std::optional<OutputFormat> named = find_named(kOutputFormats, extension);
  if (named == table || named == plan) return {};
  return named ? named : find_named(kOtherExtensions, extension);
}

}  // namespace condjoin
