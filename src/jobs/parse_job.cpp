// Turns a job's tree into sections, and checks that their outputs replace no input and no other output.
#include "jobs/parse_job.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/quote.hpp"
#include "jobs/job_parameters.hpp"
#include "jobs/location.hpp"
#include "jobs/parse_join.hpp"
#include "jobs/parse_source.hpp"

namespace condjoin {
namespace {

namespace fs = std::filesystem;

// The same for every path to one file, whether or not it exists yet.
std::string file_identity(const std::string& path) {
  if (const std::optional<std::string> identity = existing_file_identity(path)) return *identity;
  std::error_code ignored;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return resolved.empty() ? path : resolved.string();
}

class JobParser {
 public:
  JobParser(const std::string& file, std::string out_dir, YamlNode overrides = {})
      : config_(file), file_(file), out_dir_(std::move(out_dir)), overrides_(std::move(overrides)) {}

  Job parse(const std::function<YamlNodePtr()>& make_tree) {
    try {
      parse_sections(make_tree());
    } catch (const YamlFault& fault) {
      config_.report(fault.line, fault.code, fault.detail);
    }
    check_outputs();
    config_.throw_problems();
    job_.ignored_keys.assign(config_.ignored_keys().begin(), config_.ignored_keys().end());
    return std::move(job_);
  }

 private:
  void parse_sections(const YamlNodePtr& root) {
    if (!config_.expect_map(*root, "The job", {"template", "sections", "params"})) return;
    read_parameters(config_, *root, job_parameters_);
    const auto shared_keys = std::ranges::find(root->members, "template", &YamlNode::Member::key);
    const auto nothing =
        std::make_shared<const YamlNode>(YamlNode{.form = YamlNode::Form::map, .line = root->line});
    const YamlNodePtr shared = root->find("template") ? shared_keys->value : nothing;
    if (shared->form != YamlNode::Form::map) return config_.report_wrong(*shared, "template", "a map");
    const auto sections = config_.list(*root, "sections");
    if (sections.size() > kMaxSections || sections.size() * shared->weight > kMaxYamlWeight) {
      throw YamlFault{
          root->line, "limit-exceeded",
          fmt::format("The job has over {} sections, or over {} values with the template repeated "
                      "in each. Split it, or put long lists in files.",
                      with_commas(kMaxSections), with_commas(kMaxYamlWeight))};
    }
    if (sections.empty()) parse_section(*shared);
    for (const YamlNodePtr& section : sections) parse_section(*merge_nodes(shared, section));
  }

  void parse_section(const YamlNode& map) {
    const Words keys{"source", "name",   "joins",  "params", "select",
                     "types",  "output", "format", "head",   "release"};
    const Words graph_keys{"statement", "provenance", "annotations", "syntax",  "status",
                           "qc",        "log",        "infores",     "linkouts"};
    if (!config_.expect_map(map, "A section", keys, graph_keys)) return;
    for (const std::string_view key : {"head", "release"}) {
      if (!config_.flag(map, key).value_or(false)) continue;
      config_.report(
          map.find(key)->line, "config-key-unsupported",
          fmt::format("In Tablassert, {} changes which rows are selected, and it is not supported here. "
                      "Remove it, and select with row_slice or reindex.",
                      key));
    }
    Section section{.name = config_.text(map, "name").value_or(std::to_string(job_.sections.size() + 1))};
    section.parameters = job_parameters_;
    read_parameters(config_, map, section.parameters);
    read_parameters(config_, overrides_, section.parameters);
    config_.parameters = section.parameters;
    if (const YamlNode* source = map.find("source")) {
      section.source = parse_selection(config_, *source);
    } else {
      config_.report(map.line, "config-key-missing", "A section needs source, there or in the template.");
    }
    parse_types(config_, map, section.types);
    const auto joins = config_.list(map, "joins");
    if (joins.size() > kMaxJoins) {
      throw YamlFault{map.line, "limit-exceeded", fmt::format("A section has over {} joins.", kMaxJoins)};
    }
    for (const YamlNodePtr& join : joins) parse_join(config_, *join, section);
    share_types_with_where(section);
    section.select = config_.names(map, "select");
    if (section.select && section.select->empty() && map.find("select")->items.empty()) {
      config_.report_wrong(*map.find("select"), "select", "one column or more");
    }
    parse_output(map, section);
    job_.sections.push_back(std::move(section));
  }

  // A section without a name has only its number, which every job has, so the job file's name is added.
  std::string default_output(const YamlNode& map, const Section& section,
                             std::optional<OutputFormat> format) {
    if (section.name.empty() || section.name.find('/') != std::string::npos) {
      config_.report(
          map.line, "config-value-invalid",
          fmt::format("The name {} cannot name a file. Change it, or give output.", quote(section.name)));
    }
    const std::string job_name =
        map.find("name") || file_.empty() ? "" : fs::path(file_).stem().string() + "-";
    return fmt::format("{}{}.{}", job_name, section.name,
                       format ? lowercase(map.find("format")->text) : "parquet");
  }

  void parse_output(const YamlNode& map, Section& section) {
    std::optional<OutputFormat> format = config_.choice(map.find("format"), "format", kOutputFormats);
    const std::optional<std::string> given = config_.text(map, "output");
    const size_t line = output_lines_.emplace_back(given ? map.find("output")->line : map.line);
    const std::string path = given ? *given : default_output(map, section, format);
    if (is_web_url(path) || is_bucket_url(path)) {
      return config_.report(line, "config-value-invalid",
                            fmt::format("The output {} is a URL. Give a local path.", without_secrets(path)));
    }
    const bool is_stream = path == kStandardStream;
    const FileEnding ending = ending_of(path);
    const bool is_folder = path.ends_with('/');
    if (!format && is_folder) format = OutputFormat::parquet;
    if (!format) {
      const bool is_device = is_stream || path == "/dev/null" || path == "/dev/stdout";
      format = is_device ? OutputFormat::csv : format_by_extension(ending.extension);
    }
    if (!format && !map.find("format")) {
      config_.report(
          line, "output-format-unknown",
          fmt::format("The extension of {} names no format. Use csv, tsv, parquet, arrow, ndjson or xlsx, "
                      "or give `format` (--format).",
                      quote(path)));
    }
    Destination& output = section.output;
    output.path = is_stream ? path : (fs::path(out_dir_) / path).string();
    output.format = format.value_or(output.format);
    output.compression = ending.compression;
    if (!is_stream && (format == OutputFormat::table || format == OutputFormat::plan)) {
      config_.report(line, "config-value-invalid",
                     "The formats table and plan are for standard output, \"-\".");
    }
    if (std::error_code ignored; !is_stream && !is_folder && fs::is_directory(output.path, ignored)) {
      config_.report(
          line, "config-value-invalid",
          fmt::format("The output {} is a folder. Name a file, or end the path with / to fill the folder.",
                      output.path));
    }
  }

  void check_outputs() {
    std::set<std::string> paths{file_}, inputs, outputs;
    for (const Section& section : job_.sections) {
      for (const Selection* selection : section.selections()) {
        paths.insert(selection->source.path);
        paths.insert(selection->source.more_paths.begin(), selection->source.more_paths.end());
      }
    }
    for (const std::string& path : paths) {
      if (!path.empty()) inputs.insert(file_identity(path == kStandardStream ? "/dev/stdin" : path));
    }
    for (size_t i = 0; i < job_.sections.size(); ++i) {
      const std::string& path = job_.sections[i].output.path;
      const std::string identity = path == kStandardStream ? path : file_identity(path);
      if (std::error_code ignored; inputs.contains(identity) && fs::is_regular_file(path, ignored)) {
        config_.report(output_lines_[i], "output-replaces-input",
                       fmt::format("The output {} is also an input. Write to another path.", path));
      } else if (!outputs.insert(identity).second) {
        config_.report(output_lines_[i], "output-repeated",
                       fmt::format("Several sections write {}. Give each its own name or output.", path));
      }
    }
  }

  ConfigReader config_;
  std::string file_;
  std::string out_dir_;
  YamlNode overrides_;
  JobParameters job_parameters_;
  Job job_;
  std::vector<size_t> output_lines_;
};

}  // namespace

Job parse_job(std::string_view text, const std::string& file, const std::string& out_dir,
              const YamlNode& overrides) {
  return JobParser(file, out_dir, overrides).parse([&] { return parse_yaml(text); });
}

Job parse_job(const std::function<YamlNodePtr()>& make_tree) { return JobParser("", "").parse(make_tree); }

}  // namespace condjoin
