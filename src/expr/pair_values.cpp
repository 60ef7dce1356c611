#include "expr/pair_values.hpp"

#include <atomic>

#include "expr/binder.hpp"
#include "expr/evaluate.hpp"
#include "kernels/fetch.hpp"
#include "kernels/in_place.hpp"
#include "kernels/present_rows.hpp"

namespace condjoin {
namespace {

using Width = ExactBlock::Width;

// A store has one more entry than its table has rows: the value in a padded row, which kNoRow picks.
template <class T>
void gather(const T* stored, size_t table_rows, const Row* rows, size_t count, T* out) {
  if constexpr (Fetchable<T>) {
    fetch_padded(stored, table_rows, {rows, count}, stored[table_rows], out);
  } else {
    for (size_t i = 0; i < count; ++i) out[i] = stored[std::min<size_t>(rows[i], table_rows)];
  }
}

const Row* rows_of(const RowBlock& block, bool of_left) { return of_left ? block.left : block.right; }

// Calls use(rows, position in the store) for each block of the table, in parallel, and for the padded row.
template <class Use>
void for_each_stored_block(size_t rows, const Use& use) {
  parallel_blocks(rows, [&](size_t begin, size_t count) { use(RowBlock{begin, count}, begin); });
  use(RowBlock{.count = 1, .is_padding = true}, rows);
}

// Nothing if a block is wider than Int.
template <class Int>
std::optional<Values::ReadExact> store_ticks(const Values& part, Width width) {
  using Ticks = std::conditional_t<std::is_same_v<Int, BigInt>, std::vector<Int>, Buffer<Int>>;
  const auto ticks = std::make_shared<Ticks>(part.rows + 1);
  const auto states = std::make_shared<Buffer<uint8_t>>(part.rows + 1);
  std::atomic<bool> too_wide = false, all_finite = true;
  for_each_stored_block(part.rows, [&](const RowBlock& rows, size_t at) {
    if (too_wide) return;
    const Scratch<ExactBlock> block;
    part.read(rows, *block);
    block->widen(width, rows.count);
    if (block->width != width) return void(too_wide = true);
    std::copy_n(block->ticks<Int>(), rows.count, ticks->data() + at);
    block->spell_out_states(rows.count);
    std::copy_n(block->states, rows.count, states->data() + at);
    const bool finite = std::count(block->states, block->states + rows.count, kFinite) ==
                        std::ssize(std::span(block->states, rows.count));
    if (!finite && !rows.is_padding) all_finite = false;
  });
  if (too_wide) return std::nullopt;
  return [=, size = part.rows, of_left = part.reads_left, finite = all_finite.load()](
             Inputs, const RowBlock& block, ExactBlock& out) {
    const Row* rows = rows_of(block, of_left);
    out.width = width;
    if (width == Width::big) out.big.resize(block.count);
    gather(ticks->data(), size, rows, block.count, out.ticks<Int>());
    out.all_finite = finite && count_present({rows, block.count}) == block.count;
    if (!out.all_finite) gather(states->data(), size, rows, block.count, out.states);
  };
}

// A column that is one array needs no store, here and below.
Values::ReadExact store_exact(const Values& part) {
  if (const auto* ticks = array_in_place<int64_t>(part.column, 0, part.rows)) {
    return [ticks, column = *part.column, of_left = part.reads_left](Inputs, const RowBlock& block,
                                                                     ExactBlock& out) {
      const std::span rows(rows_of(block, of_left), block.count);
      fetch_padded(ticks, column.size(), rows, int64_t{0}, out.narrow);
      out.width = Width::narrow;
      out.all_finite = count_present(rows) == rows.size();
      for (size_t i = 0; !out.all_finite && i < rows.size(); ++i)
        out.states[i] = rows[i] == kNoRow ? kMissing : kFinite;
    };
  }
  if (auto narrow = store_ticks<int64_t>(part, Width::narrow)) return std::move(*narrow);
  if (auto wide = store_ticks<Int128>(part, Width::wide)) return std::move(*wide);
  return store_ticks<BigInt>(part, Width::big).value();
}

Values::ReadReal store_real(const Values& part) {
  if (const auto* reals = array_in_place<double>(part.column, 0, part.rows)) {
    return [reals, column = *part.column, of_left = part.reads_left](Inputs, const RowBlock& block,
                                                                     double* out) {
      fetch_padded<double>(reals, column.size(), {rows_of(block, of_left), block.count}, NAN, out);
    };
  }
  const auto stored = std::make_shared<Buffer<double>>(part.rows + 1);
  for_each_stored_block(part.rows,
                        [&](const RowBlock& rows, size_t at) { part.read(rows, stored->data() + at); });
  return [stored, size = part.rows, of_left = part.reads_left](Inputs, const RowBlock& block, double* out) {
    gather(stored->data(), size, rows_of(block, of_left), block.count, out);
  };
}

Values::ReadText store_text(const Values& part) {
  struct Texts {
    Values source;  // keeps the columns and constants that the views point into
    Buffer<std::string_view> texts;
    Buffer<uint8_t> states;
    std::vector<std::vector<Buffer<char>>> bytes;  // for each block, and last for the padded row
  };
  const auto stored = std::make_shared<Texts>(
      Texts{part, Buffer<std::string_view>(part.rows + 1), Buffer<uint8_t>(part.rows + 1)});
  stored->bytes.resize(ceil_div(part.rows, kBlockRows) + 1);
  for_each_stored_block(part.rows, [&](const RowBlock& rows, size_t at) {
    const Scratch<StringBlock> block;
    part.read(rows, *block);
    std::copy_n(block->texts, rows.count, &stored->texts[at]);
    std::copy_n(block->states, rows.count, &stored->states[at]);
    std::swap(rows.is_padding ? stored->bytes.back() : stored->bytes[at / kBlockRows], block->bytes);
  });
  return
      [stored, size = part.rows, of_left = part.reads_left](Inputs, const RowBlock& block, StringBlock& out) {
        gather(stored->texts.data(), size, rows_of(block, of_left), block.count, out.texts);
        gather(stored->states.data(), size, rows_of(block, of_left), block.count, out.states);
      };
}

Values stored(const Values& part) {
  Values result = part;
  result.inputs.clear();
  if (part.domain == Domain::exact) result.reader = store_exact(part);
  if (part.domain == Domain::real) result.reader = store_real(part);
  if (part.domain == Domain::text) result.reader = store_text(part);
  return result;
}

Values with_stored_parts(const Values& values, StoredParts& left, StoredParts& right) {
  if (values.is_constant()) return values;
  Values result = values;
  if (values.reads_both()) {
    for (ValuesPtr& input : result.inputs) input = share(with_stored_parts(*input, left, right));
    return result;
  }
  // Parts with one signature have the same blocks, whatever their constants and types.
  StoredParts& parts = values.reads_left ? left : right;
  result.reader = parts.get(values.signature, [&] { return share(stored(values)); })->reader;
  result.inputs.clear();
  result.column.reset();
  return result;
}

}  // namespace

PairValues::PairValues(const Values& values, StoredParts* right_parts) {
  StoredParts left, own_right;
  values_ = with_stored_parts(values, left, right_parts ? *right_parts : own_right);
}

PairValues::PairValues(const Expr& expr, const Table& left, const Table& right)
    : PairValues(Binder(left, right).bind(expr)) {}

Column PairValues::column_at(std::span<const Row> left_rows, std::span<const Row> right_rows) const {
  return evaluate_blocks(values_, std::max(left_rows.size(), right_rows.size()),
                         [&](size_t begin, size_t count) {
                           return RowBlock{.count = count,
                                           .left = left_rows.empty() ? nullptr : &left_rows[begin],
                                           .right = right_rows.empty() ? nullptr : &right_rows[begin]};
                         });
}

}  // namespace condjoin
