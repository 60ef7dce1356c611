// The C++ interface. docs/cpp.md is its reference.
//
// Tables come and go as Arrow C streams of record batches. A call takes over the streams that it is given,
// even if it throws, and the caller releases the stream that it returns. What a user can cause is thrown as
// condjoin::Error, and a failed allocation as std::bad_alloc. Any number of threads may make calls at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "condjoin/arrow_abi.hpp"
#include "condjoin/error.hpp"

#pragma GCC visibility push(default)
namespace condjoin {

// Everything that must hold for two rows to match.
struct Query {
  // "l.ts >= r.start and l.ts < r.end"
  std::string on{};
  // Equal columns, left and right, that appear once in the result.
  std::vector<std::pair<std::string, std::string>> by{};
  bool nulls_equal = false;
};

// The rows and columns of a join. Each member means what the argument of Python's `join` does.
struct ResultOptions {
  std::string how = "inner";
  std::string keep = "all";
  std::optional<std::vector<std::string>> left_columns{};
  std::optional<std::vector<std::string>> right_columns{};
  std::string suffix = "_right";
  bool indicator = false;
  bool positions = false;
  std::string validate = "m:m";
  std::optional<uint64_t> max_rows{};
};

struct AggregateColumn {
  std::string name{};
  // count, sum, prod, mean, min, max, first or last
  std::string function = "count";
  // Of the right table. Without one, `count` counts the matches.
  std::optional<std::string> column{};
};

struct AggregateOptions {
  // left, or inner to drop the rows without a match
  std::string how = "left";
  // The left columns to carry.
  std::optional<std::vector<std::string>> columns{};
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
                     const std::string& keep = "all", const Execution& execution = {});

// The rows of `table` whose `column` is among `values`, a stream of one column; or, if `anti`, the others.
[[nodiscard]] ArrowArrayStream filter_in(ArrowArrayStream* table, const std::string& column,
                                         ArrowArrayStream* values, bool anti = false,
                                         const Execution& execution = {});

}  // namespace condjoin
#pragma GCC visibility pop
