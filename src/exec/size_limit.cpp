#include "exec/size_limit.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/machine.hpp"

namespace condjoin {
namespace {

// Stored matches take up to a tenth more, while the result is written.
constexpr double kHeadroom = 1.1;

}  // namespace

bool SizeLimit::allows(double rows) const {
  if (max_rows_ && rows > static_cast<double>(*max_rows_)) return false;
  const double bytes = kHeadroom * rows * row_bytes_;
  if (bytes < kAlwaysAvailable && !context_.memory_limit) return true;
  std::call_once(measured_, [&] { available_ = context_.available_memory(); });
  return bytes <= static_cast<double>(available_);
}

void SizeLimit::refuse_unknown() const {
  const double fitting = available_ > 0 ? static_cast<double>(available_) / kHeadroom / row_bytes_ : INFINITY;
  refuse(std::min(static_cast<double>(max_rows_.value_or(UINT64_MAX)), fitting), "over ");
}

void SizeLimit::refuse(double rows, const char* qualifier) const {
  const bool over_max = max_rows_ && rows >= static_cast<double>(*max_rows_);
  fail(ErrorKind::memory, "result-too-large",
       "The result has {}{} rows and takes at least {}, but {}. Stream it with join_batches, pick one match "
       "a row with keep, or summarise with join_agg.",
       qualifier, with_commas(static_cast<uint64_t>(rows)), byte_size(rows * row_bytes_),
       over_max ? "max_rows is " + with_commas(max_rows_.value_or(0))
                : byte_size(static_cast<double>(available_)) + " is available");
}

}  // namespace condjoin
