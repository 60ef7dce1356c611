#include "expr/word_set.hpp"

#include "arrow/read.hpp"
#include "base/parallel.hpp"
#include "base/time_text.hpp"
#include "kernels/bit_filter.hpp"
#include "kernels/integer_table.hpp"
#include "kernels/mask_kernels.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// Up to this many members are compared one by one.
constexpr size_t kComparedMembers = 4;
// A bitmap over the members' range is used if it is no larger than their hash table would be, plus 256 KiB.
constexpr uint64_t kTableBitsPerMember = 256;
constexpr uint64_t kSpareBitmapBits = uint64_t{1} << 21;

class WordSet : public WordTest {
 public:
  explicit WordSet(std::span<const uint64_t> members) {
    if (members.size() <= kComparedMembers) {
      few_.assign(members.begin(), members.end());
      return;
    }
    const uint64_t limit =
        std::min<uint64_t>(kTableBitsPerMember * members.size() + kSpareBitmapBits, UINT32_MAX - 1);
    range_ = range_holding(members, limit);
    if (range_.width <= limit) {
      bitmap_ = Buffer<uint32_t>(range_.width / 32 + 1, 0);
      for (const uint64_t member : members) set_bit(bitmap_.data(), member - range_.least);
      return;
    }
    hashed_ = std::make_unique<Hashed>(Hashed{BitFilter(members.size()), IntegerTable(members, nullptr)});
    hashed_->filter.add(members);
  }

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    uint64_t scratch[kMaskRows];
    keep_members(read_words(column, begin, count, scratch), count, mask);
  }

  void keep_members(const void* values, size_t count, uint64_t* mask) const final {
    const size_t words = ceil_div(count, 64);
    if (!bitmap_.empty())
      return keep_in_bitmap(values, bitmap_.data(), range_.least, range_.width, words, mask);
    if (!hashed_) return keep_among(values, few_, words, mask);
    keep_in_filter(values, hashed_->filter.bits.data(), hashed_->filter.shift, words, mask);
    Row rows[kMaskRows + kListSlack];
    uint64_t candidates[kMaskRows];
    uint32_t ids[kMaskRows];
    const size_t found = count_rows({mask, words});
    list_rows({mask, words}, found, 0, rows);
    for (size_t i = 0; i < found; ++i) candidates[i] = load_at<uint64_t>(values, rows[i]);
    hashed_->table.find({candidates, found}, ids);
    keep_found({rows, found}, ids, words, mask);
  }

 private:
  struct Hashed {
    BitFilter filter;
    IntegerTable table;
  };
  std::vector<uint64_t> few_;
  IntegerRange range_{};
  Buffer<uint32_t> bitmap_;
  std::unique_ptr<Hashed> hashed_;
};

// For types where several values share a text form: `canonical` takes each to the one that parsing gives.
template <class Canonical>
class CanonicalWordSet final : public WordSet {
 public:
  CanonicalWordSet(std::span<const uint64_t> members, Canonical canonical)
      : WordSet(members), canonical_(canonical) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    uint64_t scratch[kMaskRows];
    const void* values = read_words(column, begin, count, scratch);
    for (size_t i = 0; i < count; ++i) scratch[i] = canonical_(load_at<uint64_t>(values, i));
    keep_members(scratch, count, mask);
  }

 private:
  Canonical canonical_;
};

template <class Canonical>
CellTestPtr make_canonical_set(std::span<const uint64_t> members, Canonical canonical) {
  return std::make_shared<CanonicalWordSet<Canonical>>(members, canonical);
}

Buffer<uint64_t> parse_words(const Type& type, const Column& identifiers) {
  const Buffer<char> values = parse_text_forms(type, identifiers);
  const size_t width = std::max<size_t>(type.width, 1);
  Buffer<uint64_t> words(values.size() / width);
  widen(values.data(), width, type.kind != Kind::unsigned_integer, words.size(), words.data());
  return words;
}

// Masks for floats as read_words gives them: sign-extended to 64 bits.
struct FloatBits {
  explicit FloatBits(size_t width)
      : magnitude(low_bits(8 * width - 1)), infinity(magnitude & ~low_bits(float_precision(width) - 1)) {}
  bool is_nan(uint64_t bits) const { return (bits & magnitude) > infinity; }

  uint64_t magnitude, infinity;
};

}  // namespace

std::shared_ptr<const WordTest> make_word_set(const Type& type, std::span<const uint64_t> members) {
  if (type.kind != Kind::floating) return std::make_shared<WordSet>(members);
  const FloatBits floats(type.width);
  std::vector<uint64_t> matching;
  matching.reserve(members.size());
  for (const uint64_t bits : members) {
    if (!floats.is_nan(bits)) matching.push_back(bits);
    if ((bits & floats.magnitude) == 0) matching.push_back(bits ^ ~floats.magnitude);  // the other zero
  }
  return std::make_shared<WordSet>(matching);
}

CellTestPtr make_text_form_set(const Type& type, const Column& identifiers) {
  const Buffer<uint64_t> members = parse_words(type, identifiers);
  if (type.kind == Kind::time) {
    const uint64_t second = kNanosecondsInSecond / type.tick_ns;
    return make_canonical_set(members, [second](uint64_t ticks) { return ticks - ticks % second; });
  }
  if (type.kind == Kind::floating) {
    const auto is_nan = [floats = FloatBits(type.width)](uint64_t bits) { return floats.is_nan(bits); };
    if (const auto* nan = std::ranges::find_if(members, is_nan); nan != members.end())
      return make_canonical_set(members,
                                [is_nan, nan = *nan](uint64_t bits) { return is_nan(bits) ? nan : bits; });
  }
  return std::make_shared<WordSet>(members);
}

}  // namespace condjoin
