#include "aggregate/fold_inputs.hpp"

#include <atomic>

#include "arrow/read.hpp"
#include "expr/binder.hpp"
#include "expr/float_order.hpp"
#include "kernels/in_place.hpp"
#include "keys/ranking.hpp"

namespace condjoin {
namespace {

// Calls use(first row, ticks, block) for each block, in parallel.
template <class Use>
void for_each_exact(const Column& column, const Use& use) {
  const Values values = bind_column(column, false);
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    ExactBlock block;
    values.read_exact(begin, count, block);
    block.visit([&](const auto* ticks) { use(begin, std::span(ticks, count), block); });
  });
}

// Whether any float is NaN or -0.0. Threads may look at different blocks at once.
struct OddFloats {
  std::atomic<bool> nan = false, negative_zero = false;

  void look_at(std::span<const double> values) {
    // Counted in doubles, with no branch, so that the loop is vectorised. 1 - sign is 0 unless it is -0.0.
    double nans = 0, negative_zeros = 0;
#pragma omp simd reduction(+ : nans, negative_zeros)
    for (size_t i = 0; i < values.size(); ++i) {
      nans += std::isnan(values[i]) ? 1.0 : 0.0;
      negative_zeros += values[i] == 0 ? 1.0 - std::copysign(1.0, values[i]) : 0.0;
    }
    if (nans > 0) nan = true;
    if (negative_zeros > 0) negative_zero = true;
  }
};

// Whether every sum of some of the values is sure to fit an int64: n values of b bits have a sum of at most
// b + bit_width(n) bits, and the sign takes one more.
bool every_sum_fits(std::span<const int64_t> values) {
  std::atomic<uint64_t> all_bits = 0;
  parallel_ranges(values.size(), kLightGrain, [&](size_t begin, size_t end) {
    uint64_t bits = 0;
    for (const int64_t value : values.subspan(begin, end - begin)) bits |= value < 0 ? ~value : value;
    all_bits |= bits;
  });
  return std::bit_width(all_bits.load()) + std::bit_width(values.size()) < 64;
}

// Into one digit if that holds every value, and otherwise into as many as the type can need.
void split(const Column& column, std::deque<FoldInput<ExactSum>>& limbs) {
  FoldInput<ExactSum>& lowest = limbs.front();
  lowest.adopt(Buffer<int64_t>(column.size()));
  std::atomic<bool> one_is_enough = true;
  for_each_exact(column, [&]<class Int>(size_t begin, std::span<const Int> ticks, const ExactBlock&) {
    if constexpr (std::is_same_v<Int, int64_t>) {
      std::ranges::copy(ticks, &lowest.own[begin]);
    } else {
      one_is_enough = false;
    }
  });
  if (one_is_enough) return;
  while (limbs.size() < Limbs::most_for(column.type()))
    limbs.emplace_back().adopt(Buffer<int64_t>(column.size()));
  for_each_exact(column, [&]<class Int>(size_t begin, std::span<const Int> ticks, const ExactBlock&) {
    for (size_t i = 0; i < ticks.size(); ++i) {
      Int rest = ticks[i];
      for (FoldInput<ExactSum>& limb : limbs) {
        limb.own[begin + i] = static_cast<int64_t>(rest % (int64_t{1} << Limbs::kBits));
        rest /= int64_t{1} << Limbs::kBits;
      }
    }
  });
}

}  // namespace

Presence::Presence(const Column& column) {
  if (!may_have_missing(column)) return;
  if (!column.type().labels && column.type().kind == Kind::floating) {
    OddFloats odd;
    parallel_blocks(column.size(), [&, in_place = array_in_place<double>(column, 0, column.size())](
                                       size_t begin, size_t count) {
      double copy[kBlockRows];
      if (!in_place) read_floats(column, begin, count, copy);
      odd.look_at({in_place ? in_place + begin : copy, count});
    });
    has_negative_zero = odd.negative_zero;
    if (!odd.nan) return;
  }
  const Buffer<uint8_t> missing = missing_flags(column);
  if (!std::memchr(missing.data(), 1, missing.size())) return;
  Buffer<uint32_t> ones(missing.size());
  std::ranges::transform(missing, ones.data(), [](uint8_t flag) { return 1 - flag; });
  adopt(std::move(ones));
}

const double* read_doubles(const Column& column, bool has_missing, double if_missing, Buffer<double>& copy) {
  if (const double* floats = array_in_place<double>(column, 0, column.size()); floats && !has_missing)
    return floats;
  const Values values = bind_column(column, true);
  copy = Buffer<double>(column.size());
  parallel_blocks(column.size(), [&](size_t begin, size_t count) {
    values.read_real(begin, count, &copy[begin]);
    for (double& value : std::span(&copy[begin], count)) value = std::isnan(value) ? if_missing : value;
  });
  return copy.data();
}

ExactFactors::ExactFactors(const Column& column) {
  adopt(Buffer<Int128>(column.size()));
  for_each_exact(column, [&](size_t begin, auto ticks, const ExactBlock& block) {
    for (size_t i = 0; i < ticks.size(); ++i) {
      const bool huge = ticks[i] > ExactProduct::kTooLarge || ticks[i] < -ExactProduct::kTooLarge;
      const Int128 factor = huge ? ExactProduct::kTooLarge : wrap(ticks[i]);
      own[begin + i] = block.state(i) == kFinite ? factor : ExactProduct::kNeutral;
    }
  });
}

size_t Limbs::most_for(const Type& type) {
  return std::max<size_t>(1, ceil_div(8 * type.values().width, kBits));
}

Limbs::Limbs(const Column& column) : source(column) {
  limbs.emplace_back().values = array_in_place<int64_t>(column, 0, column.size());
  if (!limbs[0].values) split(column, limbs);
  if (limbs.size() == 1 && every_sum_fits({limbs[0].values, column.size()})) small.values = limbs[0].values;
}

bool has_plain_extremes(const Column& column) {
  const Type& type = column.type();
  const bool is_plain = type.kind == Kind::floating || type.kind == Kind::signed_integer || type.tick_ns != 0;
  return is_plain && !type.labels && type.layout == Layout::fixed && type.width == sizeof(int64_t);
}

const int64_t* read_integers(const Column& column, int64_t if_missing, Buffer<int64_t>& copy) {
  if (const int64_t* integers = array_in_place<int64_t>(column, 0, column.size())) return integers;
  copy = Buffer<int64_t>(column.size());
  parallel_ranges(column.size(), kLightGrain, [&](size_t begin, size_t end) {
    column.for_each_span(
        begin, end - begin, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
          for (size_t i = 0; i < length; ++i)
            copy[begin + done + i] = chunk.is_valid(first + i) ? chunk.value<int64_t>(first + i) : if_missing;
        });
  });
  return copy.data();
}

bool has_ordinals(const Column& column) {
  const Type& type = column.type();
  return !type.labels && type.layout == Layout::fixed && type.width <= sizeof(int64_t) &&
         type.kind != Kind::other && !type.is_text();
}

void read_ordinals(const Column& column, size_t begin, size_t count, int64_t* ordinals, uint8_t* is_missing) {
  if (column.type().kind == Kind::floating) {
    double values[kBlockRows];
    read_floats(column, begin, count, values);
    for (size_t i = 0; i < count; ++i) ordinals[i] = ordinal_of(values[i]);
    for (size_t i = 0; i < count; ++i) is_missing[i] = std::isnan(values[i]);
    return;
  }
  read_nulls(column, begin, count, is_missing);
  visit_integer_storage(column.type(), [&]<class T>(T) {
    // Unsigned 64-bit values move down by 2^63, into the range of an int64.
    constexpr uint64_t kShift = std::is_same_v<T, uint64_t> ? uint64_t{1} << 63 : 0;
    column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      const void* values = chunk.buffers[1];
      for (size_t i = 0, offset = chunk.offset + first; i < length; ++i)
        ordinals[done + i] =
            static_cast<int64_t>(static_cast<uint64_t>(load_at<T>(values, offset + i)) - kShift);
    });
  });
}

}  // namespace condjoin
