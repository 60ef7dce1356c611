// The extension module, and how the engine's exceptions become Python's.
#include <system_error>

#include "base/allocator.hpp"
#include "base/error.hpp"
#include "base/error_message.hpp"
#include "base/machine.hpp"
#include "bindings.hpp"

namespace condjoin::python {
namespace {

void raise_coded(const Error& error) {
  const nb::str detail = lenient_str(error.detail());
  const nb::object raised =
      nb::module_::import_("condjoin.errors").attr("from_engine")(error.kind(), error.code(), detail);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise_coded(error);
  } catch (const std::bad_alloc&) {
    raise_coded(out_of_memory());
  } catch (const std::system_error& error) {
    // The second is how a thread fails to start.
    if (error.code() != std::errc::not_enough_memory &&
        error.code() != std::errc::resource_unavailable_try_again)
      throw;
    raise_coded(out_of_memory());
  }
}

void bind_errors(nb::module_& module) {
  nb::enum_<ErrorKind>(module, "ErrorKind")
      .value("VALUE", ErrorKind::value)
      .value("TYPE", ErrorKind::type)
      .value("KEY", ErrorKind::key)
      .value("OVERFLOW", ErrorKind::overflow)
      .value("MEMORY", ErrorKind::memory)
      .value("IO", ErrorKind::io);
  module.def("printable", printable, "text"_a);
  module.def("error_message", error_message, "code"_a, "detail"_a);
  nb::register_exception_translator(translate);
}

}  // namespace

nb::str lenient_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (!decoded) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

NB_MODULE(_core, module) {
  bind_errors(module);
  // Module-level frames and indexes are often alive at exit, which is no leak.
  nb::set_leak_warnings(false);
  module.def("use_baseline_instructions", use_baseline_instructions);
  module.def("instruction_set", instruction_set);
  module.def("held_bytes", held_bytes);
  module.def("keep_freed_memory", keep_freed_memory);
  bind_context(module);
  bind_tables(module);
  bind_filters(module);
  bind_requests(module);
  bind_joins(module);
  bind_shards(module);
  bind_janitor(module);
  bind_cells(module);
  bind_jobs(module);
}

}  // namespace condjoin::python
