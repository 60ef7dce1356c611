// The engine's tables as Python sees them: in and out as Arrow streams, and column by column for pandas.

#include "arrow/export.hpp"
#include "arrow/import.hpp"
#include "arrow/metadata.hpp"
#include "arrow/read.hpp"
#include "base/parallel.hpp"
#include "bindings.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "kernels/uncached_copy.hpp"

namespace condjoin::python {
namespace {

constexpr const char* kStreamCapsule = "arrow_array_stream";

nb::capsule to_capsule(const Table& table, const nb::handle&) {
  auto stream = std::make_unique<Owned<ArrowArrayStream>>();
  export_table(materialize(table), stream.get());
  return {stream.release(), kStreamCapsule,
          [](void* held) noexcept { delete static_cast<Owned<ArrowArrayStream>*>(held); }};
}

// A fixed-width column's bytes, safe to write to: a copy unless it was just gathered.
Array<uint8_t> writable_values(const Table& table, size_t index) {
  const Column column = materialize({{table.columns.at(index)}, table.rows}).columns.front();
  const size_t width = column.type().width;
  const auto start = [&](const Chunk& chunk) {
    return static_cast<const uint8_t*>(chunk.buffers[1]) + chunk.offset * width;
  };
  if (column.chunks().size() == 1 && column.chunks()[0].fresh) {
    return view_as_numpy(const_cast<uint8_t*>(start(column.chunks()[0])), column.size() * width, column);
  }
  Buffer<uint8_t> copy(column.size() * width);
  run_released(1, [&] {
    parallel_ranges(column.size(), kLightGrain, [&](size_t begin, size_t end) {
      column.for_each_span(begin, end - begin,
                           [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
                             const uint8_t* from = start(chunk) + first * width;
                             uint8_t* to = &copy[(begin + done) * width];
                             if (copy.size() >= kLeastUncachedBytes)
                               return copy_uncached(to, from, length * width);
                             std::copy_n(from, length * width, to);
                           });
    });
  });
  return to_numpy(std::move(copy));
}

std::optional<Array<uint8_t>> null_flags(const Table& table, size_t index) {
  const Column& column = table.columns.at(index);
  if (!column.may_have_nulls()) return std::nullopt;
  Buffer<uint8_t> flags(column.size());
  read_nulls(column, 0, column.size(), flags.data());
  return to_numpy(std::move(flags));
}

template <class Get>
auto each_column(Get get) {
  return [get](const Table& table) {
    std::vector<std::invoke_result_t<Get, const Column&>> values;
    for (const Column& column : table.columns) values.push_back(get(column));
    return values;
  };
}

// Each column is `source`'s at that position, or row numbers where there is no position.
Table arrange(const Table& source, size_t rows,
              const std::vector<std::tuple<std::optional<size_t>, std::string, Origin>>& columns) {
  check_row_limit(rows);
  Table table{.rows = rows};
  for (const auto& [position, name, origin] : columns) {
    Column& column =
        table.columns.emplace_back(position ? source.columns.at(*position) : row_numbers("", rows));
    column.name = name;
    column.origin = origin;
  }
  return table;
}

// The same table in memory of the engine's own, except for text, which no mutable array backs.
Table copied(Table table) {
  const Buffer<Row> rows = every_row(table.rows);
  for (Column& column : table.columns) {
    const bool is_plain_text = column.type().is_text() && !column.type().labels;
    if (!is_plain_text && column.type().can_gather()) column = take(column, rows);
  }
  return table;
}

// Arrow's format string, except where the storage does not say what the values mean.
std::string format_of(const Column& column) {
  if (column.type().labels) return "dictionary";
  return extension_name(column.type()).empty() ? column.type().format : "extension";
}

// The format strings of a type and of every type inside it.
std::vector<std::string> formats_within(const Type& type) {
  std::vector<std::string> formats{type.format};
  const auto add = [&](const Type& inner) {
    std::ranges::move(formats_within(inner), std::back_inserter(formats));
  };
  if (type.labels) add(*type.labels);
  for (const Field& child : type.children) add(*child.type);
  return formats;
}

void bind_origin(nb::module_& module) {
  nb::enum_<Origin::Role>(module, "Role")
      .value("COMPUTED", Origin::Role::computed)
      .value("CARRIED", Origin::Role::carried)
      .value("MERGED_KEY", Origin::Role::merged_key)
      .value("CONVERTED_KEY", Origin::Role::converted_key)
      .value("BLENDED", Origin::Role::blended)
      .value("ROW_LABELS", Origin::Role::row_labels);
  nb::class_<Origin>(module, "Origin")
      .def(nb::init<Origin::Role, uint32_t, uint32_t>(), "role"_a, "side"_a = 0, "position"_a = 0)
      .def_ro("role", &Origin::role)
      .def_ro("side", &Origin::table)
      .def_ro("position", &Origin::position);
}

}  // namespace

ArrowArrayStream* stream_in(const nb::capsule& capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), kStreamCapsule);
  if (!stream) throw nb::python_error();
  return static_cast<ArrowArrayStream*>(stream);
}

void bind_tables(nb::module_& module) {
  bind_origin(module);
  nb::class_<Table>(module, "Table")
      .def(nb::init<>())
      .def_static(
          "read",
          [](const nb::capsule& capsule) {
            ArrowArrayStream* stream = stream_in(capsule);
            return run_released(1, [&] { return StreamReader(stream).read_all(); });
          },
          nb::sig("def read(stream: object, /) -> Table"))
      .def("__arrow_c_stream__", to_capsule, "requested_schema"_a = nb::none(),
           nb::sig("def __arrow_c_stream__(self, requested_schema: object = None) -> object"))
      .def_ro("rows", &Table::rows)
      .def_prop_ro("names", &Table::names)
      .def_prop_ro("origins", each_column([](const Column& column) { return column.origin; }))
      .def_prop_ro("formats", each_column(format_of))
      .def_prop_ro("formats_within",
                   each_column([](const Column& column) { return formats_within(column.type()); }))
      .def_prop_ro("gatherable", each_column([](const Column& column) { return column.type().can_gather(); }))
      // Whether each is an input column, or a slice of one, and not gathered.
      .def_prop_ro("are_inputs", each_column([](const Column& column) {
                     return std::ranges::none_of(column.chunks(), &Chunk::fresh);
                   }))
      .def("arrange", arrange, "rows"_a, "columns"_a)
      .def("with_unified_labels",
           [](const Table& self) { return run_released(1, [&] { return unify_labels(self); }); })
      .def("copied", [](const Table& self) { return run_released(0, [&] { return copied(self); }); })
      .def("values", writable_values, "column"_a)
      .def("nulls", null_flags, "column"_a);
  module.def(
      "find_column",
      [](const std::vector<std::string>& names, std::string_view name, std::string_view whose) {
        return find_column(names, name, whose);
      },
      "names"_a, "name"_a, "whose"_a);
}

}  // namespace condjoin::python
