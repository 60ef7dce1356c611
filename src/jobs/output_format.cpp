#include "jobs/output_format.hpp"

#include <algorithm>
#include <span>

namespace condjoin {
namespace {

using enum OutputFormat;

struct Named {
  std::string_view name;
  OutputFormat format;
};

// A format's first name is its usual one.
constexpr Named kNames[] = {{"csv", csv},       {"tsv", tsv},      {"parquet", parquet}, {"arrow", arrow},
                            {"ndjson", ndjson}, {"xlsx", xlsx},    {"table", table},     {"plan", plan},
                            {"bed", features},  {"gtf", features}, {"gff", features},    {"vcf", vcf}};
constexpr Named kOtherExtensions[] = {{"tab", tsv},      {"txt", tsv},       {"pq", parquet},
                                      {"ipc", arrow},    {"feather", arrow}, {"jsonl", ndjson},
                                      {"gff3", features}};

std::optional<OutputFormat> find_format(std::span<const Named> names, std::string_view name) {
  const auto found = std::ranges::find(names, name, &Named::name);
  return found == names.end() ? std::nullopt : std::optional(found->format);
}

}  // namespace

std::string_view format_name(OutputFormat format) {
  return std::ranges::find(kNames, format, &Named::format)->name;
}

std::optional<OutputFormat> format_by_name(std::string_view name) { return find_format(kNames, name); }

std::optional<OutputFormat> format_by_extension(std::string_view extension) {
  const std::optional<OutputFormat> named = format_by_name(extension);
  if (named == table || named == plan) return {};
  return named ? named : find_format(kOtherExtensions, extension);
}

}  // namespace condjoin
