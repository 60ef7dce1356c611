// The C++ interface. docs/cpp.md is its reference.
//
// Tables come and go as Arrow C streams of record batches. A call takes over the streams that it is given,
// even if it throws, and the caller releases the stream that it returns. What a user can cause is thrown as
// condjoin::Error, and a failed allocation as std::bad_alloc. Any number of threads may make calls at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "condjoin/arrow_abi.hpp"
#include "condjoin/error.hpp"
#include "condjoin/options.hpp"

#pragma GCC visibility push(default)
namespace condjoin {

// A constant as an expression would spell it, for the types that C++ lacks: "30d", "3mo" or "19.99".
struct SpelledConstant {
  std::string text{};
};

// What `$name` stands for. A string is never parsed, except as a date where it meets one. A list goes after
// `in`.
using ParameterValue = std::variant<bool, int64_t, double, std::string, SpelledConstant, std::vector<int64_t>,
                                    std::vector<std::string>>;
using ParameterValues = std::map<std::string, ParameterValue>;

// Everything that must hold for two rows to match.
struct Query {
  // "l.ts >= r.start and l.ts < r.end"
  std::string on{};
  // Equal columns, left and right, that appear once in the result.
  std::vector<std::pair<std::string, std::string>> by{};
  bool nulls_equal = false;
  ParameterValues params{};
};

struct AggregateColumn {
  std::string name{};
  // With a column, a function's name, such as "sum". Without one, any aggregate as text, such as
  // "sum(r.price * r.size) / sum(r.size)". "count" counts the matches.
  std::string function = "count";
  // Of the right table.
  std::optional<std::string> column{};
};

struct AggregateOptions {
  // left, or inner to drop the rows without a match
  Choice<How> how = "left";
  // The left columns to carry.
  ColumnNames columns{};
};

struct ExplainOptions {
  // If there are any, the plan is that of `aggregate`.
  std::vector<AggregateColumn> aggregates{};
  // Also runs the join, and adds its real counts, times and memory.
  bool analyze = false;
};

struct Execution {
  // 0 is CONDJOIN_THREADS, or else the cores that the process may use.
  size_t threads = 0;
  // Called on the calling thread every 40 ms or so. What it throws stops the call, and reaches the caller.
  std::function<void()> poll{};
  std::function<void(const Warning&)> warn{};
};

// Which right rows each left row matches, with no column gathered. Copies share their data.
class MatchedPairs {
 public:
  struct State;
  explicit MatchedPairs(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  uint64_t size() const;
  // The matches of each left row.
  std::span<const uint32_t> counts() const;
  // Writes positions from pair number `first` on, by left row and then by right row, until a span is full or
  // the pairs end. Returns how many pairs it wrote.
  size_t read(uint64_t first, std::span<int64_t> left, std::span<int64_t> right) const;

 private:
  std::shared_ptr<const State> state_;
};

// The joined rows, by left row and then by right row.
[[nodiscard]] ArrowArrayStream join(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                                    const ResultOptions& options = {}, const Execution& execution = {});

// The same rows, computed as they are read. It holds the right side and one batch of at most `batch_rows`.
[[nodiscard]] ArrowArrayStream join_batches(ArrowArrayStream* left, ArrowArrayStream* right,
                                            const Query& query, const ResultOptions& options = {},
                                            size_t batch_rows = 1 << 18, const Execution& execution = {});

// The left rows, with aggregates of their matches.
[[nodiscard]] ArrowArrayStream aggregate(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                                         const std::vector<AggregateColumn>& aggregates,
                                         const AggregateOptions& options = {},
                                         const Execution& execution = {});

uint64_t count(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
               const Execution& execution = {});

MatchedPairs matches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                     const Choice<KeepRule>& keep = "all", const Execution& execution = {});
// Of the options, only keep, k, ties, reuse and seed matter.
MatchedPairs matches(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                     const ResultOptions& options, const Execution& execution = {});

// The plan, as text for people.
std::string explain(ArrowArrayStream* left, ArrowArrayStream* right, const Query& query,
                    const ResultOptions& options = {}, const ExplainOptions& detail = {},
                    const Execution& execution = {});

// A right table that is prepared for many left tables. Each call is the function of that name, and keeps what
// it builds for later calls. Copies share that, and threads may share an index. The right table's buffers
// must not change while it lives.
class Index {
 public:
  Index(ArrowArrayStream* right, const Query& query, const Execution& execution = {});

  [[nodiscard]] ArrowArrayStream join(ArrowArrayStream* left, const ResultOptions& options = {}) const;
  [[nodiscard]] ArrowArrayStream join_batches(ArrowArrayStream* left, const ResultOptions& options = {},
                                              size_t batch_rows = 1 << 18) const;
  [[nodiscard]] ArrowArrayStream aggregate(ArrowArrayStream* left,
                                           const std::vector<AggregateColumn>& aggregates,
                                           const AggregateOptions& options = {}) const;
  uint64_t count(ArrowArrayStream* left) const;
  MatchedPairs matches(ArrowArrayStream* left, const Choice<KeepRule>& keep = "all") const;
  MatchedPairs matches(ArrowArrayStream* left, const ResultOptions& options) const;
  std::string explain(ArrowArrayStream* left, const ResultOptions& options = {},
                      const ExplainOptions& detail = {}) const;

 private:
  struct State;
  friend struct OneCall;
  Index(ArrowArrayStream* right, const Query& query, const Execution& execution, bool reused);

  std::shared_ptr<const State> state_;
};

// The rows of `table` whose `column` is among `values`, a stream of one column; or, if `anti`, the others.
[[nodiscard]] ArrowArrayStream filter_in(ArrowArrayStream* table, const std::string& column,
                                         ArrowArrayStream* values, bool anti = false,
                                         const Execution& execution = {});

// The rows of `table` for which `condition`, such as "p < 0.05 and gene in $panel", is true.
[[nodiscard]] ArrowArrayStream filter_rows(ArrowArrayStream* table, const std::string& condition,
                                           const ParameterValues& params = {},
                                           const Execution& execution = {});

}  // namespace condjoin
#pragma GCC visibility pop
