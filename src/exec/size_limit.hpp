// Refuses a result that is too large.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "base/context.hpp"

namespace condjoin {

// The rows that a result may have: `max_rows`, and what fits in the memory available. Thread-safe.
class SizeLimit {
 public:
  // `context` must outlive this object.
  SizeLimit(const Context& context, double row_bytes, std::optional<uint64_t> max_rows = std::nullopt)
      : context_(context), row_bytes_(row_bytes), max_rows_(max_rows) {}

  double row_bytes() const { return row_bytes_; }
  bool allows(double rows) const;
  // Throws `result-too-large` unless it allows them. `qualifier` goes before the number: "about ".
  void require(double rows, const char* qualifier = "") const {
    if (!allows(rows)) refuse(rows, qualifier);
  }
  // For a result that has passed the limit by an unknown amount.
  [[noreturn]] void refuse_unknown() const;

 private:
  [[noreturn]] void refuse(double rows, const char* qualifier) const;

  const Context& context_;
  double row_bytes_;
  std::optional<uint64_t> max_rows_;
  // The memory is measured once, and only for a result that is large enough to need it.
  mutable std::once_flag measured_;
  mutable size_t available_ = 0;
};

}  // namespace condjoin
