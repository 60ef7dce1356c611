// What the files of the Python extension share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrow/column.hpp"
#include "base/context.hpp"
#include "base/parallel.hpp"
#include "condjoin/arrow_abi.hpp"
#include "expr/tree.hpp"

namespace condjoin::python {

namespace nb = nanobind;
using namespace nb::literals;

void bind_context(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_cells(nb::module_& module);
void bind_filters(nb::module_& module);
void bind_requests(nb::module_& module);
void bind_joins(nb::module_& module);
void bind_shards(nb::module_& module);
void bind_janitor(nb::module_& module);

// Python numbers the sides 0 and 1.
inline Side side_of(int number) { return number == 0 ? Side::left : Side::right; }

// The stream inside an "arrow_array_stream" capsule.
ArrowArrayStream* stream_in(const nb::capsule& capsule);

// A str of `text`, which may quote users' cells and so need not be valid UTF-8.
nb::str lenient_str(std::string_view text);

// Like nanobind's gil_scoped_release and gil_scoped_acquire, but safe in a daemon thread as Python exits.
class GilReleased {
 public:
  GilReleased();
  ~GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;

 private:
  PyThreadState* thread_;
};

class GilHeld {
 public:
  GilHeld();
  ~GilHeld();
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;

 private:
  PyGILState_STATE state_{};
  bool before_exit_ = false;  // whether Python had not begun to exit when the GIL was taken
};

// A context of `threads` threads (0: the default) that Ctrl-C stops, whose warnings are Python's, and that
// obeys set_forced_strategy. Both need the GIL.
Context python_context(size_t threads);
// For tests. An empty name leaves the choice to the planner.
void set_forced_strategy(std::string name);

// Runs `work` without the GIL.
template <class Work>
auto run_released(const Context& context, const Work& work) {
  const GilReleased released;
  return context.run(work);
}

template <class Work>
auto run_released(size_t threads, const Work& work) {
  return run_released(python_context(threads), work);
}

template <class T>
using Array = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

// A NumPy array over `values`, which stay valid while a copy of `owner` lives.
template <class T, class Owner>
Array<T> view_as_numpy(T* values, size_t size, Owner owner) {
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* held) noexcept { delete static_cast<Owner*>(held); });
  return Array<T>(values, {size}, keeper);
}

template <class T>
Array<T> to_numpy(Buffer<T> buffer) {
  T* values = buffer.data();
  const size_t size = buffer.size();
  return view_as_numpy(values, size, std::move(buffer));
}

}  // namespace condjoin::python
