#include "io/genome_layout.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/number_text.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kBedNames[] = {"chrom",   "chromStart", "chromEnd",   "name",
                                          "score",   "strand",     "thickStart", "thickEnd",
                                          "itemRgb", "blockCount", "blockSizes", "blockStarts"};
constexpr std::string_view kGtfNames[] = {"seqname", "source", "feature", "start",    "end",
                                          "score",   "strand", "frame",   "attribute"};
constexpr std::string_view kGff3Names[] = {"seqid", "source", "type",  "start",     "end",
                                           "score", "strand", "phase", "attributes"};
constexpr std::string_view kVcfNames[] = {"#CHROM", "POS",    "ID",   "REF",   "ALT",
                                          "QUAL",   "FILTER", "INFO", "FORMAT"};

// The names of one column in several formats, in lower case.
constexpr std::string_view kChromosomeNames[] = {"chrom", "#chrom", "seqname", "seqid"};
constexpr std::string_view kStartNames[] = {"start", "chromstart"};
constexpr std::string_view kEndNames[] = {"end", "chromend"};
constexpr std::string_view kFeatureNames[] = {"feature", "type"};
constexpr std::string_view kFrameNames[] = {"frame", "phase"};
constexpr std::string_view kAttributeNames[] = {"attribute", "attributes"};
constexpr std::span<const std::string_view> kSynonyms[] = {kChromosomeNames, kStartNames, kEndNames,
                                                           kFeatureNames,    kFrameNames, kAttributeNames};

// The lines of a file from its start, with as much of it in memory as has been asked for.
class Lines {
 public:
  Lines(ReadBytes read, const FileLabel& file) : read_(std::move(read)), file_(file) {}

  // The next line without its line end, valid until the next call. Nothing at the end of the file.
  std::optional<std::string_view> next() {
    text_.erase(0, taken_);
    // One byte beyond a CR shows whether an LF follows.
    size_t end = text_.find_first_of("\r\n");
    while ((end == std::string::npos || end + 1 == text_.size()) && read_more())
      end = text_.find_first_of("\r\n");
    if (text_.empty()) return std::nullopt;
    end = std::min(end, text_.size());
    taken_ = std::min(text_.size(), end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
    bytes += taken_;
    ++count;
    return std::string_view(text_).substr(0, end);
  }

  size_t bytes = 0;  // of the lines so far
  size_t count = 0;

 private:
  bool read_more() {
    constexpr size_t kLeastRead = 4096;
    const size_t size = text_.size();
    if (size > kMaxRowBytes) {
      fail(ErrorKind::value, "limit-exceeded", "Line {} of {} is longer than {}. Is it a table?", count + 1,
           file_.name, byte_size(kMaxRowBytes));
    }
    text_.resize(std::max(kLeastRead, 2 * size));
    text_.resize(size + read_fully(read_, std::span(text_).subspan(size)));
    return text_.size() > size;
  }

  ReadBytes read_;
  const FileLabel& file_;
  std::string text_;
  size_t taken_ = 0;  // the last line that was given, with its line end
};

std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  return absl::StrSplit(absl::string_view(line.data(), line.size()), delimiter);
}

// Whether a line has a word where the format has its start position.
bool has_names(const std::vector<std::string>& cells, GenomeFormat format) {
  const size_t start = format == GenomeFormat::gtf || format == GenomeFormat::gff3 ? 3 : 1;
  return start < cells.size() && !NumberText::read(cells[start]) && !means_missing(cells[start]);
}

}  // namespace

std::optional<GenomeFormat> genome_format_of(std::string_view extension) {
  if (extension == "bed") return GenomeFormat::bed;
  if (extension == "gtf" || extension == "gff") return GenomeFormat::gtf;
  if (extension == "gff3") return GenomeFormat::gff3;
  if (extension == "vcf") return GenomeFormat::vcf;
  return std::nullopt;
}

std::span<const std::string_view> standard_names(GenomeFormat format) {
  if (format == GenomeFormat::bed) return kBedNames;
  if (format == GenomeFormat::gtf) return kGtfNames;
  if (format == GenomeFormat::gff3) return kGff3Names;
  return kVcfNames;
}

std::span<const std::string_view> genome_synonyms(std::string_view name) {
  const std::string loose = loose_name(name);
  for (const std::span<const std::string_view> synonyms : kSynonyms) {
    if (std::ranges::count(synonyms, loose) > 0) return synonyms;
  }
  return {};
}

TextLayout find_genome_layout(const OpenText& open, GenomeFormat format, const LayoutHints& hints,
                              const FileLabel& file) {
  TextLayout layout =
      find_layout(open, {.delimiter = hints.delimiter.value_or('\t'), .quoting = hints.quoting}, file);
  layout.has_comments = true;
  layout.drops_blank_rows = true;
  if (!hints.has_header) return layout;

  TextLayout under_names = layout;
  under_names.has_header = true;
  Lines lines(open(), file);
  while (std::optional<std::string_view> line = lines.next()) {
    if (lines.count == 1) line->remove_prefix(layout.skipped_bytes);
    if (trim_spaces(*line).empty() || line->starts_with("##")) continue;
    std::vector<std::string> cells = cells_of(*line, layout.dialect.delimiter);
    const bool is_data = !is_comment(*line) && !has_names(cells, format);
    if (is_data) {
      // A comment is the header only if the data fit it.
      return cells.size() <= under_names.names.size() ? under_names : layout;
    }
    if (!has_names(cells, format)) continue;
    try {
      check_utf8(*line);
    } catch (const MalformedText& malformed) {
      fail_malformed(malformed.cause, file, lines.count);
    }
    under_names.names = std::move(cells);
    under_names.skipped_bytes = lines.bytes;
    under_names.skipped_lines = lines.count;
    if (!is_comment(*line)) break;
  }
  return under_names.names.empty() ? layout : under_names;
}

}  // namespace condjoin
