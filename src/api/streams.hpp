// What the public calls share: taking over the caller's streams, and handing back new ones.
#pragma once

#include "arrow/export.hpp"
#include "arrow/import.hpp"
#include "base/context.hpp"
#include "condjoin/condjoin.hpp"
#include "kernels/gather.hpp"

namespace condjoin {

// Each call wraps its streams in these before anything can throw, so that they are always released.
using OwnedStream = Owned<ArrowArrayStream>;

inline Context context_of(const Execution& execution) {
  return {.threads = execution.threads, .poll = execution.poll, .warn = execution.warn};
}

inline Table read_table(OwnedStream& stream, const Context& context) {
  return context.run([&] { return StreamReader(&stream).read_all(); });
}

inline ArrowArrayStream to_stream(Table table) {
  ArrowArrayStream stream{};
  export_table(materialize(std::move(table)), &stream);
  return stream;
}

}  // namespace condjoin
