// Evaluates a bound expression over all rows of a table, in parallel.
#pragma once

#include "expr/values.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {

// A column of `values.type`, or the very column if the values are just one. Throws `arithmetic-overflow` for
// a value that the type cannot hold, and `type-unsupported` for addresses and months.
Column evaluate(const Values& values, size_t rows);

// The same for any rows: block_of(begin, count) gives those of each stretch of the result.
Column evaluate_blocks(const Values& values, size_t rows,
                       const std::function<RowBlock(size_t, size_t)>& block_of);

// The rows where a condition is true.
RowMask rows_passing(const Values& condition, size_t rows);

// These bind first. The tree reads only `side`, which is `table`.
Column evaluate(const Expr& expr, Side side, const Table& table);
RowMask rows_passing(const Expr& condition, Side side, const Table& table);

// Up to 32 bytes of an integer, as Arrow stores it.
template <class Int>
void store_low_bytes(const Int& ticks, size_t width, char* out) {
  const Int128 halves[] = {wrap(ticks), high_half(ticks)};
  std::memcpy(out, halves, width);
}

}  // namespace condjoin
