// Jobs for Python, which in turn lends the engine its file libraries as a Storage.
#include <nanobind/stl/pair.h>

#include "arrow/import.hpp"
#include "bindings.hpp"
#include "jobs/location.hpp"
#include "jobs/parse_job.hpp"
#include "jobs/parse_source.hpp"
#include "jobs/run.hpp"
#include "jobs/step_plan.hpp"

namespace condjoin::python {
namespace {

// Text on its way to Python's writing thread, without a copy.
struct TextBlocks {
  std::shared_ptr<std::vector<TextBlock>> blocks;
};

// Paths are bytes to the engine.
nb::str to_path(const std::string& path) {
  return nb::steal<nb::str>(PyUnicode_DecodeFSDefaultAndSize(path.data(), std::ssize(path)));
}

std::string to_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

Table table_from(const nb::object& rows) {
  return StreamReader(stream_in(nb::cast<nb::capsule>(rows.attr("__arrow_c_stream__")()))).read_all();
}

// A command's arguments, or Python's description of a list, as the tree that a job file would give.
YamlNodePtr to_tree(nb::handle value, size_t depth) {
  check_yaml_depth(depth, 0);
  YamlNode node;
  if (nb::isinstance<nb::dict>(value)) {
    node.form = YamlNode::Form::map;
    for (const auto [key, member] : nb::borrow<nb::dict>(value))
      node.members.push_back({to_tree(key, depth + 1)->text, 0, to_tree(member, depth + 1)});
  } else if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) {
    node.form = YamlNode::Form::list;
    for (const nb::handle item : value) node.items.push_back(to_tree(item, depth + 1));
  } else if (!value.is_none()) {
    const bool is_path = nb::hasattr(value, "__fspath__");
    const nb::object text = is_path ? nb::module_::import_("os").attr("fsdecode")(value) : nb::str(value);
    node.form = YamlNode::Form::scalar;
    node.text = to_string(nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogateescape")));
    node.is_quoted = is_path || nb::isinstance<nb::str>(value);
  }
  return std::make_shared<YamlNode>(std::move(node));
}

// Whether every row of the output is a row of the source, in order, with no column added or given another
// type.
bool only_filters(const Section& section) {
  if (!std::ranges::is_sorted(section.source.rows)) return false;
  if (!section.types.empty() || !section.source.types.empty()) return false;
  return std::ranges::all_of(section.joins, [](const JoinSpec& join) { return join.selects_left_rows(); });
}

// Lends memory to Python for one call.
nb::object call_with_view(const nb::object& function, char* data, size_t size, int access) {
  return function(nb::steal(PyMemoryView_FromMemory(data, static_cast<Py_ssize_t>(size), access)));
}

// An open file or generator, which is closed with its last copy, by a thread that need not hold the GIL.
std::shared_ptr<nb::object> closing(nb::object opened) {
  return {new nb::object(std::move(opened)), [](nb::object* held) {
            const GilHeld gil;
            try {
              held->attr("close")();
            } catch (nb::python_error& error) {
              error.discard_as_unraisable(*held);
            }
            delete held;
          }};
}

// `inputs` and `outputs` are the objects of files/inputs.py and files/outputs.py.
class PythonStorage final : public Storage {
 public:
  PythonStorage(nb::handle inputs, nb::handle outputs) : inputs_(inputs), outputs_(outputs) {}

  std::vector<SourceFile> list_files(const Source& source) override {
    const GilHeld gil;
    const nb::object encode = nb::module_::import_("os").attr("fsencode");
    std::vector<SourceFile> files;
    for (const nb::handle file : inputs_.attr("files")(source)) {
      files.push_back({to_string(nb::cast<nb::bytes>(encode(file.attr("path")))),
                       nb::cast<Partitions>(file.attr("partitions"))});
    }
    return files;
  }

  size_t estimated_bytes(const Source& source) override {
    const GilHeld gil;
    return nb::cast<size_t>(inputs_.attr("estimated_bytes")(source));
  }

  ReadBytes open_text(const Source& source) override {
    const GilHeld gil;
    return [file = closing(inputs_.attr("open_text")(source))](std::span<char> into) {
      const GilHeld held;
      return nb::cast<size_t>(call_with_view(file->attr("readinto"), into.data(), into.size(), PyBUF_WRITE));
    };
  }

  std::shared_ptr<const StoredCells> stored_cells(const Source& source) override {
    const GilHeld gil;
    return nb::cast<std::shared_ptr<StoredCells>>(inputs_.attr("stored_cells")(source));
  }

  Table table_shape(const Source& source) override {
    const GilHeld gil;
    return table_from(inputs_.attr("table_shape")(source));
  }

  ReadTables open_tables(const Source& source, const std::vector<size_t>& columns,
                         const std::optional<std::vector<size_t>>& parts) override {
    const GilHeld gil;
    return
        [batches = closing(inputs_.attr("open_tables")(source, columns, parts))]() -> std::optional<Table> {
          const GilHeld held;
          const nb::object batch = nb::steal(PyIter_Next(batches->ptr()));
          if (PyErr_Occurred()) throw nb::python_error();
          if (!batch) return {};
          return table_from(batch);
        };
  }

  std::vector<size_t> part_rows(const Source& source) override {
    const GilHeld gil;
    return nb::cast<std::vector<size_t>>(inputs_.attr("part_rows")(source));
  }

  Table part_ranges(const Source& source, size_t column) override {
    const GilHeld gil;
    const nb::object ranges = inputs_.attr("part_ranges")(source, column);
    return ranges.is_none() ? Table{} : table_from(ranges);
  }

  void write_text(size_t section, std::vector<TextBlock> blocks) override {
    const GilHeld gil;
    outputs_.attr("write")(section, TextBlocks{std::make_shared<std::vector<TextBlock>>(std::move(blocks))});
  }

  void write_table(size_t section, Table table) override {
    const GilHeld gil;
    outputs_.attr("write")(section, std::move(table));
  }

 private:
  nb::handle inputs_, outputs_;
};

nb::list to_strs(const std::vector<std::string>& texts) {
  nb::list strs;
  for (const std::string& text : texts) strs.append(lenient_str(text));
  return strs;
}

// Plain data, so that the cache can store it as JSON.
nb::dict to_dict(const Report& report) {
  nb::list lists, warnings;
  for (const ListCount& list : report.lists) {
    lists.append(nb::make_tuple(lenient_str(list.column), list.identifiers, list.never_seen,
                                to_strs(list.first_never_seen)));
  }
  for (const Warning& warning : report.warnings) warnings.append(to_strs({warning.code, warning.detail}));
  nb::dict facts;
  facts["rows_in"] = report.rows_in;
  facts["rows_out"] = report.rows_out;
  facts["lists"] = lists;
  facts["warnings"] = warnings;
  facts["notes"] = to_strs(report.notes);
  return facts;
}

nb::list run(const Job& job, const std::vector<size_t>& numbers, nb::handle inputs, nb::handle outputs) {
  PythonStorage storage(inputs, outputs);
  const Context context = python_context(0);
  nb::list reports;
  for (const Report& report :
       run_released(context, [&] { return run_sections(job, numbers, storage, context); })) {
    reports.append(to_dict(report));
  }
  return reports;
}

StagedJoin stage(const Job& job, nb::handle inputs, nb::handle outputs, bool left, bool right) {
  PythonStorage storage(inputs, outputs);
  return run_released(0, [&] { return stage_join(job, storage, left, right); });
}

void bind_parts(nb::module_& module) {
  nb::class_<StagedJoin>(module, "StagedJoin")
      .def_ro("on", &StagedJoin::on)
      .def_ro("by", &StagedJoin::by)
      .def_ro("keep", &StagedJoin::keep)
      .def_ro("added", &StagedJoin::added)
      .def_ro("aggregates", &StagedJoin::aggregates)
      .def_ro("left_columns", &StagedJoin::left_columns)
      .def_ro("right_columns", &StagedJoin::right_columns)
      .def_ro("replaced", &StagedJoin::replaced)
      .def_prop_ro("warnings", [](const StagedJoin& join) {
        NamedTexts warnings;
        for (const Warning& warning : join.warnings) warnings.emplace_back(warning.code, warning.detail);
        return warnings;
      });
  nb::class_<Source>(module, "Source")
      .def_prop_ro("path", [](const Source& source) { return to_path(source.path); })
      .def_prop_ro("label", [](const Source& source) { return to_path(source.label()); })
      .def_prop_ro("kind", [](const Source& source) { return kind_name(source.kind); })
      .def_prop_ro("paths",
                   [](const Source& source) {
                     std::vector<nb::str> paths{to_path(source.path)};
                     for (const std::string& path : source.more_paths) paths.push_back(to_path(path));
                     return paths;
                   })
      .def("find_column",
           [](const Source& source, const std::vector<std::string>& names, const std::string& name) {
             return names[find_named_column(names, name, source)];
           })
      .def("for_file",
           [](const Source& source, const nb::bytes& path) { return source.for_file(to_string(path)); })
      .def_ro("compression", &Source::compression)
      .def_ro("encoding", &Source::encoding)
      .def_ro("sha256", &Source::sha256)
      .def_ro("sheet", &Source::sheet)
      .def_ro("header", &Source::header);
  nb::class_<Section>(module, "Section")
      .def_prop_ro("name", [](const Section& section) { return to_path(section.name); })
      .def_prop_ro("output", [](const Section& section) { return to_path(section.output.path); })
      .def_prop_ro("format", [](const Section& section) { return format_name(section.output.format); })
      .def_prop_ro("compression", [](const Section& section) { return section.output.compression; })
      .def_prop_ro("has_names", &Section::has_names)
      .def_prop_ro("only_filters", only_filters)
      .def("sources",
           [](const Section& section) {
             std::vector<Source> sources;
             for (const Selection* selection : section.selections()) sources.push_back(selection->source);
             return sources;
           })
      .def("join_columns",
           [](const Section& section) {
             std::vector<std::string> names = section.joins.at(0).columns(Side::left);
             std::ranges::move(section.joins.at(0).columns(Side::right), std::back_inserter(names));
             return names;
           })
      .def("right_source", [](const Section& section) { return section.joins.at(0).with.source; })
      .def("describe", [](const Section& section) { return to_path(describe_section(section)); })
      .def(
          "cache_key",
          [](const Section& section, const nb::callable& digest) {
            return digest_of(plan_section(
                section, [&](const Source& source) { return nb::cast<std::string>(digest(source)); }));
          },
          nb::sig("def cache_key(self, digest: collections.abc.Callable[[Source], str], /) -> str"));
}

}  // namespace

void bind_jobs(nb::module_& module) {
  bind_parts(module);
  module.def("without_secrets",
             [](const nb::bytes& path) { return to_path(without_secrets(to_string(path))); });
  module.def("file_ending", [](const nb::bytes& path) {
    const FileEnding ending = ending_of(to_string(path));
    return std::pair(to_path(ending.extension), to_path(ending.compression));
  });
  module.attr("MAX_JOB_BYTES") = kMaxJobBytes;
  nb::class_<Job>(module, "Job")
      .def_static(
          "parse",
          [](const nb::bytes& text, const nb::bytes& file, const nb::bytes& out_dir,
             const nb::dict& overrides) {
            return parse_job(to_string(text), to_string(file), to_string(out_dir), *to_tree(overrides, 0));
          },
          "text"_a, "file"_a, "out_dir"_a, "overrides"_a = nb::dict(),
          nb::sig("def parse(text: bytes, file: bytes, out_dir: bytes, overrides: dict[str, typing.Any] = "
                  "...) -> Job"))
      .def_static(
          "from_tree", [](const nb::dict& tree) { return parse_job([&] { return to_tree(tree, 0); }); },
          nb::sig("def from_tree(tree: dict[str, typing.Any], /) -> Job"))
      .def_ro("sections", &Job::sections)
      .def_ro("ignored_keys", &Job::ignored_keys)
      .def(
          "first_list",
          [](const Job& job, nb::handle inputs) {
            PythonStorage storage(inputs, nb::handle());
            const Column values = run_released(0, [&] { return read_first_list(job, storage)->values(); });
            return Table{{values}, values.size()};
          },
          nb::sig("def first_list(self, inputs: object, /) -> Table"))
      .def("stage_join", stage,
           nb::sig("def stage_join(self, inputs: object, outputs: object, left: bool, right: bool, /) -> "
                   "StagedJoin"))
      .def("run", run,
           nb::sig("def run(self, numbers: Sequence[int], inputs: object, outputs: object, /) -> "
                   "list[dict[str, typing.Any]]"));
  nb::class_<TextBlocks>(module, "TextBlocks")
      .def(
          "write_with",
          [](TextBlocks& text, const nb::callable& write) {
            for (TextBlock& block : *text.blocks) {
              if (block.size > 0) call_with_view(write, block.bytes.data(), block.size, PyBUF_READ);
            }
          },
          nb::sig("def write_with(self, write: collections.abc.Callable[[memoryview], object], /) -> None"));
  nb::class_<Digest>(module, "Digest")
      .def(nb::init<>())
      .def("update",
           [](Digest& digest, const nb::bytes& bytes) {
             digest.update({bytes.c_str(), bytes.size()});
           })
      .def("hex", &Digest::hex);
}

}  // namespace condjoin::python
