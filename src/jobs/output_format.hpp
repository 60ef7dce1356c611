// The formats that a section can write, and their names.
#pragma once

#include <optional>
#include <string_view>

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

// As `format` spells it.
std::string_view format_name(OutputFormat format);
std::optional<OutputFormat> format_by_name(std::string_view name);
// `extension` is in lower case, without its dot.
std::optional<OutputFormat> format_by_extension(std::string_view extension);

}  // namespace condjoin
