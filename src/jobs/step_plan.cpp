#include "jobs/step_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "base/quote.hpp"
#include "plan/option_table.hpp"

namespace condjoin {
namespace {

using Operator = PlannedStep::Operator;

// Raise an operator's version whenever its result for some input changes.
std::string_view name_and_version(Operator value) {
  switch (value) {
    case Operator::read:
      return "read@3";
    case Operator::slice:
      return "slice@1";
    case Operator::rows:
      return "rows@1";
    case Operator::where:
      return "where@1";
    case Operator::reindex:
      return "reindex@2";
    case Operator::join:
      return "join@3";
    case Operator::select:
      return "select@1";
    case Operator::write:
      return "write@2";
  }
  return "";
}

// A choice is written as a number. These numbers are part of the keys of cached results, so they are fixed
// here and do not follow the order of any enum. A new choice takes a number that has never been used.
int number_of(SourceKind value) {
  switch (value) {
    case SourceKind::text:
      return 0;
    case SourceKind::excel:
      return 1;
    case SourceKind::parquet:
      return 2;
    case SourceKind::ipc:
      return 3;
    case SourceKind::ndjson:
      return 4;
    case SourceKind::lines:
      return 5;
  }
  return -1;
}

int number_of(Quoting value) {
  switch (value) {
    case Quoting::usual:
      return 0;
    case Quoting::always:
      return 1;
    case Quoting::none:
      return 2;
  }
  return -1;
}

int number_of(GenomeFormat value) {
  switch (value) {
    case GenomeFormat::bed:
      return 0;
    case GenomeFormat::gtf:
      return 1;
    case GenomeFormat::gff3:
      return 2;
    case GenomeFormat::vcf:
      return 3;
  }
  return -1;
}

int number_of(CellType value) {
  switch (value) {
    case CellType::text:
      return 0;
    case CellType::number:
      return 1;
    case CellType::integer:
      return 2;
    case CellType::real:
      return 3;
    case CellType::decimal:
      return 4;
    case CellType::moment:
      return 5;
    case CellType::date:
      return 6;
    case CellType::timestamp:
      return 7;
    case CellType::time:
      return 8;
    case CellType::boolean:
      return 9;
    case CellType::duration:
      return 10;
    case CellType::address:
      return 11;
  }
  return -1;
}

int number_of(JobParameter::Form value) {
  switch (value) {
    case JobParameter::Form::bare:
      return 0;
    case JobParameter::Form::quoted:
      return 1;
    case JobParameter::Form::list:
      return 2;
  }
  return -1;
}

int number_of(OutputFormat value) {
  switch (value) {
    case OutputFormat::csv:
      return 0;
    case OutputFormat::tsv:
      return 1;
    case OutputFormat::parquet:
      return 2;
    case OutputFormat::arrow:
      return 3;
    case OutputFormat::ndjson:
      return 4;
    case OutputFormat::xlsx:
      return 5;
    case OutputFormat::table:
      return 6;
    case OutputFormat::plan:
      return 7;
    case OutputFormat::features:
      return 8;
    case OutputFormat::vcf:
      return 9;
  }
  return -1;
}

int number_of(DecimalMark mark) { return mark == DecimalMark::point ? 0 : 1; }
int number_of(DayOrder order) { return order == DayOrder::day_first ? 0 : 1; }

// Values carry their lengths, so no two lists of options have the same signature.
class StepSignature {
 public:
  explicit StepSignature(Operator op) : text_(name_and_version(op)) {}

  template <class T>
  StepSignature& add(std::string_view key, const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return add(key, number_of(value));
    } else {
      const std::string written = fmt::to_string(value);
      text_ += fmt::format(" {}={}:{}", key, written.size(), written);
      return *this;
    }
  }
  template <class T>
  StepSignature& add(std::string_view key, const std::optional<T>& value) {
    return value ? add(key, *value) : *this;
  }
  template <class T>
  StepSignature& add(std::string_view key, const std::vector<T>& values) {
    add(key, values.size());
    for (const T& value : values) add("", value);
    return *this;
  }
  StepSignature& add(std::string_view key, const JobParameters& parameters) {
    for (const auto& [name, value] : parameters) add(key, name).add("as", value.form).add("is", value.texts);
    return *this;
  }
  StepSignature& add(std::string_view key, const ColumnTypes& types) {
    for (const auto& [name, type] : types) add(key, name).add("as", type);
    return *this;
  }
  // An option that has its `usual` value is left out.
  template <class T, class Usual>
  StepSignature& add(std::string_view key, const T& value, const Usual& usual) {
    return value == usual ? *this : add(key, value);
  }
  std::string text() const { return text_; }

 private:
  std::string text_;
};

std::string signature_of_read(const Source& source, const NameFile& name_file) {
  return StepSignature(Operator::read)
      .add("file", name_file(source))
      .add("kind", source.kind)
      .add("compression", source.compression, "")
      .add("encoding", source.encoding, "utf-8")
      .add("sha256", source.sha256, "")
      .add("delimiter", source.delimiter)
      .add("usual_delimiter", source.usual_delimiter, ',')
      .add("sheet", source.sheet)
      .add("header", source.header, false)
      .add("skip", source.skip)
      .add("decimal", source.decimal)
      .add("dates", source.dates)
      .add("first_year", source.first_year)
      .add("quote", source.quoting, Quoting::usual)
      .add("genome_format", source.genome_format)
      .add("missing", source.missing, std::vector<std::string>())
      .add("fill_down", source.fill_down, std::vector<std::string>())
      // The rows that `where` keeps decide how columns are typed, so it is part of reading too.
      .add("where", source.where, std::vector<std::string>())
      .add("where_parameter", source.where_parameters)
      .add("where_type", source.where_types)
      .text();
}

std::string signature_of_reindex(const Selection& selection, const NameFile& name_file) {
  StepSignature signature(Operator::reindex);
  for (const auto& [entry, list, list_column] : selection.reindex) {
    signature.add("comparison", entry.comparison).add("column", entry.column).add("name", entry.name);
    signature.add("regex", entry.regex, false);
    for (const Spelled& value : entry.comparator) signature.add("", value.text);
    if (list) signature.add("list", digest_of(plan_selection(*list, name_file)));
    if (list_column) signature.add("list_column", list_column->column).add("list_name", list_column->name);
  }
  return signature.text();
}

StepSignature signature_with_types(Operator op, const Section& section) {
  StepSignature signature(op);
  signature.add("type", section.types).add("left_type", section.source.types);
  for (size_t i = 0; i < section.joins.size(); ++i)
    signature.add(fmt::format("type{}", i), section.joins[i].with.types);
  return signature;
}

std::string signature_of_join(const JoinSpec& join, const Section& section, const NameFile& name_file) {
  StepSignature signature = signature_with_types(Operator::join, section);
  signature.add("with", digest_of(plan_selection(join.with, name_file)));
  signature.add("parameter", section.parameters);
  for (const Expr& condition : join.conditions.on) signature.add("on", condition.text());
  for (const auto& [left, right] : join.conditions.by) signature.add("by", left).add("and", right);
  for (const Aggregate& aggregate : join.aggregates)
    signature.add("aggregate", aggregate.name).add("of", aggregate.text());
  for (const auto& [name, value] : changed_options(join.options)) signature.add(name, value);
  return signature.add("explain", section.output.format == OutputFormat::plan, false)
      .add("nulls_equal", join.conditions.nulls_equal, false)
      .text();
}

std::string describe_entry(const Reindex& reindex) {
  const Entry& entry = reindex.entry;
  const std::string against = reindex.list ? "the list in " + reindex.list->source.label()
                              : entry.shape == Entry::Shape::list
                                  ? fmt::format("a list of {}", entry.comparator.size())
                                  : quote(entry.comparator.front().text);
  return fmt::format("{} {}{} {}", entry.name.value_or(entry.column.value_or("")), entry.comparison,
                     entry.regex ? " regex" : "", against);
}

std::string describe_selection(const Selection& selection, std::string_view indent) {
  std::string text = fmt::format("{}read {}\n", indent, selection.source.label());
  if (selection.is_sliced()) {
    text += fmt::format("{}keep rows {} to {}\n", indent, selection.start,
                        selection.stop == SIZE_MAX ? "the end" : fmt::format("before {}", selection.stop));
  }
  if (!selection.rows.empty()) text += fmt::format("{}pick {} rows\n", indent, selection.rows.size());
  for (const std::string& condition : selection.source.where)
    text += fmt::format("{}keep rows where {}\n", indent, condition);
  for (const Reindex& reindex : selection.reindex)
    text += fmt::format("{}filter {}\n", indent, describe_entry(reindex));
  return text;
}

}  // namespace

Digest::Digest() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Digest::update(std::string_view bytes) { XXH3_128bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string Digest::hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::vector<PlannedStep> plan_selection(const Selection& selection, const NameFile& name_file) {
  std::vector<PlannedStep> steps;
  const auto add = [&](Operator op, std::string signature) {
    steps.push_back({op, std::move(signature), &selection});
  };
  add(Operator::read, signature_of_read(selection.source, name_file));
  if (selection.is_sliced()) {
    add(Operator::slice, StepSignature(Operator::slice)
                             .add("start", selection.start)
                             .add("stop", selection.stop, SIZE_MAX)
                             .text());
  }
  if (!selection.rows.empty())
    add(Operator::rows, StepSignature(Operator::rows).add("rows", selection.rows).text());
  if (!selection.source.where.empty()) add(Operator::where, StepSignature(Operator::where).text());
  if (!selection.reindex.empty()) add(Operator::reindex, signature_of_reindex(selection, name_file));
  return steps;
}

std::vector<PlannedStep> plan_section(const Section& section, const NameFile& name_file) {
  std::vector<PlannedStep> steps = plan_selection(section.source, name_file);
  const auto add = [&](Operator op, std::string signature, const JoinSpec* join = nullptr) {
    steps.push_back({op, std::move(signature), nullptr, join, &section});
  };
  for (const JoinSpec& join : section.joins)
    add(Operator::join, signature_of_join(join, section, name_file), &join);
  if (section.select)
    add(Operator::select, StepSignature(Operator::select).add("columns", section.select).text());
  add(Operator::write, signature_with_types(Operator::write, section)
                           .add("format", section.output.format)
                           .add("compression", section.output.compression, "")
                           .text());
  return steps;
}

std::string digest_of(std::span<const PlannedStep> steps) {
  Digest digest;
  for (const PlannedStep& step : steps) digest.update(step.signature + "\n");
  return digest.hex();
}

std::string describe_section(const Section& section) {
  std::string text = describe_selection(section.source, "");
  for (const JoinSpec& join : section.joins) {
    std::vector<std::string> conditions;
    for (const Expr& condition : join.conditions.all()) conditions.push_back(condition.text());
    text += fmt::format("{} on {}, with\n{}", join.aggregates.empty() ? "join" : "aggregate",
                        fmt::join(conditions, " and "), describe_selection(join.with, "  "));
  }
  if (section.select) text += fmt::format("select {}\n", fmt::join(*section.select, ", "));
  const std::string& path = section.output.path;
  return text + fmt::format("write {}\n", path == kStandardStream ? "standard output" : path);
}

}  // namespace condjoin
