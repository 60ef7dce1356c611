// How engine calls behave inside Python: the GIL, Ctrl-C, warnings and the test switch.
#include <chrono>
#include <thread>

#include "base/machine.hpp"
#include "bindings.hpp"

namespace condjoin::python {
namespace {

// Guarded by the GIL.
std::string forced_strategy_name;

// Once the interpreter is exiting, Python ends a daemon thread that asks for the GIL by unwinding its stack.
// That aborts the process if it meets a destructor or a catch (...), so the thread stops here for good, as
// Python's own do from 3.14.
[[noreturn]] void park() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Parks the thread if `call` ends by unwinding.
template <class Call>
void call_or_park(const Call& call) {
  struct Parking {
    bool unwinding = true;
    ~Parking() {
      if (unwinding) park();
    }
  } parking;
  call();
  parking.unwinding = false;
}

void check_signals() {
  if (!Py_IsInitialized()) return;
  const GilHeld held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void issue_warning(const Warning& warning) {
  const GilHeld held;
  nb::module_::import_("condjoin.errors").attr("warn")(warning.code, lenient_str(warning.detail));
}

// Not inlined, because the unwinding must reach call_or_park's frame before that of a noexcept caller.
[[gnu::noinline]] void restore_thread(PyThreadState* thread) {
  call_or_park([&] { PyEval_RestoreThread(thread); });
}

// Wraps a generator that another library's C++ drives. pyarrow's would abort if Python unwound it.
struct ExitSafeIterator {
  nb::iterator inner;

  nb::object next() const {
    PyObject* item = nullptr;
    call_or_park([&] { item = PyIter_Next(inner.ptr()); });
    if (item) return nb::steal(item);
    if (PyErr_Occurred()) throw nb::python_error();
    throw nb::stop_iteration();
  }
};

}  // namespace

void bind_context(nb::module_& module) {
  nb::class_<ExitSafeIterator>(module, "ExitSafeIterator")
      .def(nb::init<nb::iterator>(), nb::sig("def __init__(self, inner: object, /) -> None"))
      .def("__iter__", [](nb::handle self) { return self; })
      .def("__next__", &ExitSafeIterator::next);
}

GilReleased::GilReleased() : thread_(PyEval_SaveThread()) {}
GilReleased::~GilReleased() { restore_thread(thread_); }

GilHeld::GilHeld() {
  call_or_park([&] { state_ = PyGILState_Ensure(); });
  before_exit_ = Py_IsInitialized();
}

GilHeld::~GilHeld() {
  // If the exit began meanwhile, the Python code that ran here lost the GIL, and this is its unwinding.
  if (before_exit_ && !Py_IsInitialized()) park();
  PyGILState_Release(state_);
}

Context python_context(size_t threads) {
  return {.threads = threads > 0 ? threads : default_threads(),
          .poll = check_signals,
          .warn = issue_warning,
          .forced_strategy = forced_strategy_name};
}

void set_forced_strategy(std::string name) { forced_strategy_name = std::move(name); }

}  // namespace condjoin::python
