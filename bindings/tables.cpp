#include "arrow/export.hpp"
#include "arrow/import.hpp"
#include "arrow/read.hpp"
#include "bindings.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"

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
    column.for_each_span(0, column.size(), [&](const Chunk& chunk, size_t, size_t length, size_t done) {
      std::copy_n(start(chunk), length * width, &copy[done * width]);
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

// Each column is `source`'s at that position, or row numbers where the position is -1.
Table arrange(const Table& source, size_t rows,
              const std::vector<std::tuple<int, std::string, int>>& columns) {
  check_row_limit(rows);
  Table table{.rows = rows};
  for (const auto& [position, name, origin] : columns) {
    Column& column =
        table.columns.emplace_back(position < 0 ? row_numbers("", rows) : source.columns.at(position));
    column.name = name;
    column.origin = origin;
  }
  return table;
}

}  // namespace

ArrowArrayStream* stream_in(const nb::capsule& capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), kStreamCapsule);
  if (!stream) throw nb::python_error();
  return static_cast<ArrowArrayStream*>(stream);
}

void bind_tables(nb::module_& module) {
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
      .def_prop_ro("formats", each_column([](const Column& column) {
                     return column.type().labels ? "dictionary" : column.type().format;
                   }))
      .def_prop_ro("gatherable", each_column([](const Column& column) { return column.type().can_gather(); }))
      .def("arrange", arrange, "rows"_a, "columns"_a)
      .def("with_unified_labels",
           [](const Table& self) { return run_released(1, [&] { return unify_labels(self); }); })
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
