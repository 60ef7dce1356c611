// The formats that a section can write, and their names.
#pragma once

#include <optional>
#include <string_view>

#include "base/name_table.hpp"

namespace condjoin {

enum class OutputFormat {
  csv,
  tsv,
  parquet,
  arrow,
  ndjson,
  xlsx,
  table,     // text for a terminal
  plan,      // says what would be done
  features,  // BED, GTF and GFF: tabs, without quotes or a header
  vcf,
};

inline constexpr Named<OutputFormat> kOutputFormats[] = {
    {"csv", OutputFormat::csv},      {"tsv", OutputFormat::tsv},       {"parquet", OutputFormat::parquet},
    {"arrow", OutputFormat::arrow},  {"ndjson", OutputFormat::ndjson}, {"xlsx", OutputFormat::xlsx},
    {"bed", OutputFormat::features}, {"gtf", OutputFormat::features},  {"gff", OutputFormat::features},
    {"vcf", OutputFormat::vcf},      {"table", OutputFormat::table},   {"plan", OutputFormat::plan}};

// Whether its cells have types. In the other formats, text is written as it was read.
bool has_types(OutputFormat format);

// As `format` spells it.
std::string_view format_name(OutputFormat format);

// `extension` is in lower case, without its dot.
std::optional<OutputFormat> format_by_extension(std::string_view extension);

}  // namespace condjoin
