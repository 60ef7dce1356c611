// A job as plain values, with its template merged in and its keys checked. Each section takes some rows of a
// source, joins them with others, and writes one output.
#pragma once

#include <map>

#include "base/context.hpp"
#include "compat/entry.hpp"
#include "io/genome_layout.hpp"
#include "io/parse_cells.hpp"
#include "jobs/output_format.hpp"
#include "plan/request.hpp"

namespace condjoin {

inline constexpr size_t kMaxSections = 10'000;
inline constexpr size_t kMaxJoins = 64;
inline constexpr std::string_view kStandardStream = "-";

// `lines` is a list with one identifier a line.
enum class SourceKind { text, excel, parquet, ipc, ndjson, lines };

using ColumnTypes = std::map<std::string, CellType>;

// A value of `params` as it was written.
struct JobParameter {
  enum class Form { bare, quoted, list };
  Form form;
  std::vector<std::string> texts;  // one, unless it is a list

  bool operator==(const JobParameter&) const = default;
};
using JobParameters = std::map<std::string, JobParameter>;

// One file or several, and how to read them.
struct Source {
  std::string path;                     // of a file or a folder, or a pattern or a URL
  std::vector<std::string> more_paths;  // the rest of a list of those
  SourceKind kind = SourceKind::text;
  std::string compression;  // "gzip", "zstd", "bz2", "xz", "zip" or nothing
  std::string encoding = "utf-8";
  std::string sha256;
  std::optional<char> delimiter;
  char usual_delimiter = ',';
  Quoting quoting = Quoting::usual;
  std::optional<GenomeFormat> genome_format;
  std::optional<std::string> sheet;
  bool header = false;
  std::optional<size_t> skip;
  std::optional<DecimalMark> decimal;
  std::optional<DayOrder> dates;
  std::optional<int> first_year;
  std::vector<std::string> missing;    // words that mean it, beyond the usual ones
  std::vector<std::string> fill_down;  // columns
  std::vector<std::string> where;      // conditions that must all hold
  JobParameters where_parameters;      // the section's `params`, if there is a `where`
  ColumnTypes where_types;             // the section's `types`, if there is a `where`

  bool operator==(const Source&) const = default;
  bool is_columnar() const { return kind == SourceKind::parquet || kind == SourceKind::ipc; }
  bool has_names() const { return header || genome_format || is_columnar() || kind == SourceKind::ndjson; }
  // The same options for one of its files.
  Source for_file(std::string file) const;
  // For messages. A URL's password and query are left out.
  std::string label() const;
};

struct Selection;

struct Reindex {
  Entry entry;
  // comparator_file: the rows to take identifiers from, and their column, if there are several.
  std::shared_ptr<const Selection> list;
  std::optional<Entry> list_column;
};

// Some rows of a source.
struct Selection {
  Source source;
  size_t start = 0;
  size_t stop = SIZE_MAX;
  std::vector<size_t> rows;  // in place of the slice, if there are any
  std::vector<Reindex> reindex;
  ColumnTypes types;

  bool is_sliced() const { return start > 0 || stop != SIZE_MAX; }
};

struct JoinSpec : JoinRequest {
  Selection with;
  size_t threads = 0;

  // The context of its job, with the join's own threads.
  Context context_in(Context job) const;
  // The columns of one side that the join reads or names.
  std::vector<std::string> columns(Side side) const;
};

struct Destination {
  std::string path;
  OutputFormat format = OutputFormat::parquet;
  std::string compression;
};

struct Section {
  std::string name;
  JobParameters parameters;
  Selection source;
  std::vector<JoinSpec> joins;
  std::optional<std::vector<std::string>> select;
  ColumnTypes types;  // for columns of any source
  Destination output;

  // Whether text output gets a header.
  bool has_names() const {
    return source.source.genome_format ? source.source.header : source.source.has_names();
  }
  // Its source, the right sides, and their lists.
  std::vector<const Selection*> selections() const;
};

struct Job {
  std::vector<Section> sections;
  std::vector<std::string> ignored_keys;

  // How messages name a source and its options.
  FileLabel label_of(const Source& source) const;
  // The names that the job may look for among a source's columns.
  std::vector<std::string> names_asked_of(const Source& source) const;
};

}  // namespace condjoin
