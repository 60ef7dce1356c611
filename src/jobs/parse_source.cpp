#include "jobs/parse_source.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/name_table.hpp"
#include "base/quote.hpp"
#include "expr/parser.hpp"
#include "io/cell_spelling.hpp"
#include "jobs/job_parameters.hpp"
#include "jobs/location.hpp"

namespace condjoin {
namespace {

using Form = YamlNode::Form;

constexpr Named<SourceKind> kKinds[] = {{"text", SourceKind::text},
                                        {"excel", SourceKind::excel},
                                        {"parquet", SourceKind::parquet},
                                        {"ipc", SourceKind::ipc},
                                        {"ndjson", SourceKind::ndjson}};
constexpr Named<SourceKind> kKindsByExtension[] = {
    {"xlsx", SourceKind::excel},   {"xlsm", SourceKind::excel},  {"xlsb", SourceKind::excel},
    {"xls", SourceKind::excel},    {"ods", SourceKind::excel},   {"parquet", SourceKind::parquet},
    {"pq", SourceKind::parquet},   {"arrow", SourceKind::ipc},   {"arrows", SourceKind::ipc},
    {"ipc", SourceKind::ipc},      {"feather", SourceKind::ipc}, {"ndjson", SourceKind::ndjson},
    {"jsonl", SourceKind::ndjson}, {"json", SourceKind::ndjson}};
constexpr Named<std::string_view> kCompressions[] = {{"gzip", "gzip"}, {"zstd", "zstd"}, {"bz2", "bz2"},
                                                     {"xz", "xz"},     {"zip", "zip"},   {"none", ""}};
constexpr Named<std::string_view> kCompressionsByEnding[] = {
    {".gz", "gzip"},   {".gzip", "gzip"}, {".bgz", "gzip"}, {".zst", "zstd"},
    {".zstd", "zstd"}, {".bz2", "bz2"},   {".xz", "xz"},    {".zip", "zip"}};
constexpr Named<Quoting> kQuotings[] = {
    {"none", Quoting::none}, {"double", Quoting::always}, {"\"", Quoting::always}};
constexpr Named<DecimalMark> kDecimalMarks[] = {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}};
constexpr Named<DayOrder> kDayOrders[] = {{"day-first", DayOrder::day_first},
                                          {"month-first", DayOrder::month_first}};
constexpr Named<CellType> kCellTypes[] = {
    {"text", CellType::text},           {"number", CellType::number},   {"integer", CellType::integer},
    {"float", CellType::real},          {"decimal", CellType::decimal}, {"date", CellType::date},
    {"timestamp", CellType::timestamp}, {"time", CellType::time},       {"duration", CellType::duration},
    {"boolean", CellType::boolean},     {"string", CellType::text},     {"int", CellType::integer}};

// Reads one path or a list of them, and gives the file whose ending tells the format.
std::string parse_paths(ConfigReader& config, const YamlNode& location, Source& source) {
  std::vector<const YamlNode*> nodes;
  for (const YamlNodePtr& item : location.items) nodes.push_back(item.get());
  if (nodes.empty()) nodes.push_back(&location);
  std::string first_sample;
  for (const YamlNode* node : nodes) {
    const std::optional<std::string> path = config.as_text(*node, "local");
    if (!path) continue;
    std::error_code cause;
    const std::string sample = *path == kStandardStream ? *path : sample_file(*path, cause);
    if (node == nodes.front()) {
      source.path = *path;
      first_sample = sample;
    } else {
      source.more_paths.push_back(*path);
    }
    if (!cause) continue;
    config.report(node->line,
                  Error(ErrorKind::io, "source-file-unreadable",
                        fmt::format("{} cannot be read: {}. Give the path of a file, or of a folder "
                                    "with files; a relative one starts at the working directory.",
                                    without_secrets(*path), cause.message())));
  }
  return first_sample;
}

std::optional<char> parse_delimiter(ConfigReader& config, const YamlNode& map) {
  const auto given = config.text(map, "delimiter");
  if (!given) return {};
  if (*given == "\\t" || lowercase(*given) == "tab") return '\t';
  if (given->size() == 1 && given->find_first_of("\"\r\n") == std::string::npos) return given->front();
  config.report_wrong(*map.find("delimiter"), "delimiter", "one ASCII character other than a quote, or tab");
  return {};
}

// Options that do not apply to the source's kind are dropped, since a template may set them for others.
void parse_layout(ConfigReader& config, const YamlNode& map, Source& source, std::string_view extension) {
  const auto delimiter = parse_delimiter(config, map);
  const auto quoting = config.choice(map.find("quote"), "quote", kQuotings);
  const auto sheet = config.text(map, "sheet");
  const auto header = config.flag(map, "header");
  const auto skip = config.count(map, "skip");
  if (source.kind == SourceKind::text) {
    source.delimiter = delimiter;
    // With `skip`, the user says where a header is, so the file is an ordinary table.
    if (!skip) source.genome_format = genome_format_of(extension);
    source.quoting = quoting.value_or(source.genome_format ? Quoting::none : Quoting::usual);
  }
  if (source.kind == SourceKind::excel) source.sheet = sheet;
  if (source.kind == SourceKind::text || source.kind == SourceKind::excel) {
    source.header = header.value_or(source.genome_format == GenomeFormat::vcf);
    source.skip = skip;
    if (skip && !source.header) {
      config.report(map.find("skip")->line, "config-value-invalid",
                    "skip counts the rows above a header. Add header: true, or use row_slice.");
    }
  }
  source.encoding = lowercase(config.text(map, "encoding").value_or(source.encoding));
  if (const auto compression = config.choice(map.find("compression"), "compression", kCompressions))
    source.compression = *compression;
}

void parse_spelling(ConfigReader& config, const YamlNode& map, Source& source) {
  // The hundred years from `first_year` all have four digits.
  constexpr size_t kEarliestFirstYear = 1000, kLatestFirstYear = 9900;
  source.decimal = config.choice(map.find("decimal"), "decimal", kDecimalMarks);
  source.dates = config.choice(map.find("dates"), "dates", kDayOrders);
  if (const std::optional<size_t> year = config.count(map, "first_year")) {
    if (*year < kEarliestFirstYear || *year > kLatestFirstYear)
      config.report_wrong(*map.find("first_year"), "first_year", "a year of four digits, such as 1930");
    source.first_year = static_cast<int>(*year);
  }
  source.missing = config.names(map, "missing").value_or(source.missing);
  for (std::string& word : source.missing) word = std::string(trim_spaces(word));
  source.fill_down = config.names(map, "fill_down").value_or(source.fill_down);
  source.where = config.names(map, "where").value_or(source.where);
  if (!source.where.empty()) source.where_parameters = config.parameters;
  for (const std::string& condition : source.where)
    config.attempt(map.find("where")->line,
                   [&] { parse_row_filter(condition, values_of(config.parameters)); });
}

void parse_rows(ConfigReader& config, const YamlNode& map, Selection& selection) {
  for (const YamlNodePtr& row : config.list(map, "rows")) {
    if (const auto number = config.as_count(*row, "A member of rows")) selection.rows.push_back(*number);
  }
  const auto bounds = config.list(map, "row_slice");
  if (bounds.empty()) return;
  const size_t line = map.find("row_slice")->line;
  if (!selection.rows.empty()) {
    config.report(line, "config-rows-and-row-slice-conflict",
                  "Both rows and row_slice are given, perhaps one by the template. Keep one; a section "
                  "drops the template's with row_slice: null.");
  }
  const auto bound = [&](const YamlNode& node, size_t automatic) {
    return lowercase(node.text) == "auto" ? automatic
                                          : config.as_count(node, "An end of row_slice").value_or(automatic);
  };
  selection.start = bound(*bounds.front(), 0);
  selection.stop = bound(*bounds.back(), SIZE_MAX);
  if (bounds.size() != 2 || selection.stop < selection.start) {
    config.report(line, "config-value-invalid", "row_slice takes [start, stop], with start not after stop.");
  }
}

Spelled spelled(const YamlNode& node) {
  return {node.form == Form::list ? "[...]" : node.form == Form::map ? "{...}" : node.text, node.is_string()};
}

Entry parse_column(ConfigReader& config, const YamlNode& map) {
  return {.column = config.text(map, "column"), .name = config.text(map, "name")};
}

void check_entry_on(ConfigReader& config, const Entry& entry, const Source& source, const YamlNode& node,
                    size_t line) {
  if (config.is_first_visit(node)) {
    for (const Error& problem : check_entry(entry)) config.report(line, problem);
  }
  if (entry.name && !source.has_names()) {
    config.report(
        line, "source-has-no-header",
        fmt::format("name is {}, but the source has no column names. Add header: true to it, or give "
                    "letters with column.",
                    quote(*entry.name)));
  }
}

Selection parse_any_selection(ConfigReader& config, const YamlNode& node, bool is_list);

void parse_list(ConfigReader& config, const YamlNode& node, Reindex& reindex) {
  reindex.entry.shape = Entry::Shape::file;
  reindex.list = std::make_shared<Selection>(parse_any_selection(config, node, true));
  Entry column = parse_column(config, node);
  column.comparison = "join";
  column.shape = Entry::Shape::file;
  if (!column.column && !column.name) return;
  check_entry_on(config, column, reindex.list->source, node, node.line);
  reindex.list_column = std::move(column);
}

Reindex parse_entry(ConfigReader& config, const YamlNode& map, const Source& source) {
  Reindex reindex{parse_column(config, map)};
  Entry& entry = reindex.entry;
  entry.comparison = lowercase(config.text(map, "comparison").value_or(entry.comparison));
  entry.regex = config.flag(map, "regex").value_or(false);
  const YamlNode *comparator = map.find("comparator"), *file = map.find("comparator_file");
  if (comparator && file) {
    config.report(file->line, "entry-invalid", "An entry has both comparator and comparator_file. Keep one.");
  }
  if (file) {
    parse_list(config, *file, reindex);
  } else if (comparator && comparator->is_scalar()) {
    entry.shape = Entry::Shape::scalar;
    entry.comparator = {spelled(*comparator)};
  } else if (comparator) {
    entry.shape = comparator->form == Form::list ? Entry::Shape::list : Entry::Shape::other;
    for (const YamlNodePtr& member : comparator->items) entry.comparator.push_back(spelled(*member));
  }
  check_entry_on(config, entry, source, map, comparator ? comparator->line : map.line);
  return reindex;
}

void check_keys(ConfigReader& config, const YamlNode& node, bool is_list) {
  if (is_list) {
    config.expect_map(
        node, "comparator_file",
        {"local",   "url",       "sha256",    "column",      "name",  "kind",    "delimiter", "sheet",
         "header",  "skip",      "encoding",  "compression", "quote", "decimal", "dates",     "first_year",
         "missing", "fill_down", "row_slice", "rows",        "where", "reindex"});
  } else {
    config.expect_map(node, "A source",
                      {"local", "kind", "delimiter", "sheet", "header", "skip", "encoding", "compression",
                       "quote", "decimal", "dates", "first_year", "missing", "fill_down", "types",
                       "row_slice", "rows", "where", "reindex"},
                      {"url"});
  }
}

// A list is one identifier a line unless its extension or a key says that it is a table. In CSV, quotes are
// not part of an identifier.
bool is_plain_list(const YamlNode& node, const Source& source, std::string_view extension) {
  return source.kind == SourceKind::text && extension != "csv" && extension != "tsv" &&
         std::ranges::none_of(
             Words{"column", "name", "header", "delimiter", "rows", "row_slice", "where", "reindex"},
             [&](std::string_view key) { return node.find(key); });
}

Selection parse_any_selection(ConfigReader& config, const YamlNode& node, bool is_list) {
  Selection selection;
  Source& source = selection.source;
  const bool has_only_paths = node.is_scalar() || (node.form == Form::list && !is_list);
  if (!has_only_paths) check_keys(config, node, is_list);
  const YamlNode* location = has_only_paths ? &node : node.find("local");
  if (!location && is_list) location = node.find("url");
  const std::string sample = location ? parse_paths(config, *location, source) : "";
  if (!location && node.form == Form::map) {
    config.report(node.line, "config-key-missing", "A source needs local, the path of its file.");
  }
  auto [extension, compression] = ending_of(sample);
  // A bucket is not listed before the job runs.
  if (is_bucket_url(source.path) && extension.empty() && !is_list) extension = "parquet";
  source.compression = compression;
  source.usual_delimiter =
      extension == "tsv" || extension == "tab" || genome_format_of(extension) ? '\t' : ',';
  source.kind = config.choice(node.find("kind"), "kind", kKinds)
                    .value_or(find_named(kKindsByExtension, extension).value_or(SourceKind::text));
  if (is_list && is_plain_list(node, source, extension)) source.kind = SourceKind::lines;
  source.sha256 = lowercase(config.text(node, "sha256").value_or(""));
  if (node.find("sha256") && (source.sha256.size() != 64 ||
                              source.sha256.find_first_not_of("0123456789abcdef") != std::string::npos)) {
    config.report_wrong(*node.find("sha256"), "sha256", "64 hexadecimal digits");
  }
  parse_layout(config, node, source, extension);
  parse_spelling(config, node, source);
  parse_rows(config, node, selection);
  parse_types(config, node, selection.types);
  for (const YamlNodePtr& item : config.list(node, "reindex")) {
    const Words keys{"column", "name", "comparison", "comparator", "comparator_file", "regex"};
    if (config.expect_map(*item, "An entry", keys))
      selection.reindex.push_back(parse_entry(config, *item, source));
  }
  return selection;
}

}  // namespace

std::string_view kind_name(SourceKind kind) {
  // No job can ask for this one by name.
  return kind == SourceKind::lines ? "lines" : name_in(kKinds, kind);
}

FileEnding ending_of(std::string_view path) {
  std::filesystem::path name = lowercase(path);
  // pandas' manual uses this name for a plain Parquet file whose pages are compressed.
  if (name.string().ends_with(".parquet.gzip")) return {"parquet", ""};
  FileEnding ending;
  if (const auto compression = find_named(kCompressionsByEnding, name.extension().string())) {
    ending.compression = *compression;
    name = name.stem();
  }
  if (name.has_extension()) ending.extension = name.extension().string().substr(1);
  return ending;
}

void parse_types(ConfigReader& config, const YamlNode& map, ColumnTypes& into) {
  const YamlNode* types = map.find("types");
  if (!types) return;
  if (types->form != Form::map) config.report_wrong(*types, "types", "a map such as {zip: text}");
  for (const YamlNode::Member& member : types->members) {
    if (const auto type = config.choice(member.value.get(), "A type", kCellTypes)) into[member.key] = *type;
  }
}

void share_types_with_where(Section& section) {
  const auto share = [&](Selection& selection) {
    if (selection.source.where.empty()) return;
    selection.source.where_types = selection.types;
    selection.source.where_types.insert(section.types.begin(), section.types.end());
  };
  share(section.source);
  for (JoinSpec& join : section.joins) share(join.with);
}

Selection parse_selection(ConfigReader& config, const YamlNode& node) {
  return parse_any_selection(config, node, false);
}

}  // namespace condjoin
