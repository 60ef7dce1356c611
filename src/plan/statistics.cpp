#include "plan/statistics.hpp"

#include "base/sample.hpp"
#include "index/refine.hpp"

namespace condjoin {
namespace {

// Each side's sample takes one row in so many, within these limits.
constexpr size_t kRightRowsPerSampled = 64;
constexpr size_t kLeastRightRows = 256;
constexpr size_t kMostRightRows = 8192;
constexpr size_t kLeftRowsPerSampled = 256;
constexpr size_t kLeastLeftRows = 24;
constexpr size_t kMostLeftRows = 256;
// Matches are not spread evenly if the first comes after more than this many of the mean gaps between them.
constexpr double kGapsBeforeLateMatch = 8;
// Two masks go together if they share more than this many rows, plus this many times what chance would give.
constexpr double kSharedByAccident = 4;
constexpr double kTimesChance = 3;

// A bit for each sampled right row.
constexpr size_t kMostWords = kMostRightRows / 64;
using Mask = std::array<uint64_t, kMostWords>;

// Operations on the masks of a sample with a given number of rows. Words past those rows are never read.
class Masks {
 public:
  explicit Masks(size_t rows) : rows_(rows), words_(ceil_div(rows, 64)) {}

  Mask everything() const {
    Mask mask;
    for (size_t w = 0; w < words_; ++w) mask[w] = low_bits(rows_ - 64 * w);
    return mask;
  }
  void intersect(const Mask& a, const Mask& b, Mask& out) const {
    for (size_t w = 0; w < words_; ++w) out[w] = a[w] & b[w];
  }
  // The rows that are in both.
  double count(const Mask& a, const Mask& b) const {
    size_t total = 0;
    for (size_t w = 0; w < words_; ++w) total += std::popcount(a[w] & b[w]);
    return static_cast<double>(total);
  }

  // How many of the group's rows `among` a scan tests up to its first match. Where the sample's matches are
  // spread evenly that follows from their density, which the sample resolves more finely than their position.
  // A sampled row stands for `scale` rows.
  double until_match(const Mask& among, const Mask& matches, bool backwards, double scale) const {
    const double tested = count(among, among), found = count(matches, matches);
    if (found == 0) return tested * scale;
    double before = 0;
    for (size_t i = 0; i < words_; ++i) {
      const size_t w = backwards ? words_ - 1 - i : i;
      const uint64_t earlier =
          backwards ? ~low_bits(std::bit_width(matches[w])) : low_bits(std::countr_zero(matches[w]));
      before += std::popcount(among[w] & earlier);
      if (matches[w] != 0) break;
    }
    const double gap = tested / found;
    return before > kGapsBeforeLateMatch * gap ? before * scale : std::min(gap, tested * scale);
  }

  // Whether far more rows are in both than chance explains.
  bool go_together(const Mask& a, const Mask& b) const {
    return count(a, b) >
           kSharedByAccident + kTimesChance * count(a, a) * count(b, b) / static_cast<double>(rows_);
  }

 private:
  size_t rows_, words_;
};

}  // namespace

RightSample::RightSample(const RightKeys& right, const Ranking* ranking) {
  const size_t wanted =
      std::min(right.rows, std::clamp(right.rows / kRightRowsPerSampled, kLeastRightRows, kMostRightRows));
  std::vector<Row> rows;
  for (size_t i = 0; i < wanted && right.dimensions() > 0; ++i) {
    const size_t place = stratified(i, wanted, right.rows);
    const Row row = ranking ? ranking->order[place] : place;
    if (right.groups.empty() || right.groups[row] != kNoGroup) rows.push_back(row);
  }
  size = rows.size();
  keys = right.keys_at(rows);
  if (right.equalities) groups = permute(right.groups.data(), rows);
}

Boxes sample_boxes(const LeftBoxes& left) {
  const size_t rows = left.rows();
  const size_t wanted = std::min(rows, std::clamp(rows / kLeftRowsPerSampled, kLeastLeftRows, kMostLeftRows));
  Boxes boxes;
  boxes.resize(wanted, left.dimensions());
  if (wanted == rows) {
    left.fill(0, rows, boxes);
  } else {
    // Past the part of the sequence that the right sample uses, so that the two are independent.
    for (size_t i = 0; i < wanted; ++i) left.fill(scattered(i + kMostRightRows, rows), 1, boxes, i);
  }
  return boxes;
}

Statistics::Statistics(const RightKeys& right, const RightSample& sample, const Boxes& boxes,
                       bool backwards) {
  const size_t dimensions = right.dimensions(), paired = std::min(dimensions, kPairedDimensions);
  passing = passing_others = passing_until_match = std::vector<double>(dimensions);
  passing_both.assign(paired, std::vector<double>(paired));
  const Masks masks(sample.size);
  const Mask everything = masks.everything();
  // For one left row: own[d] passes dimension d, earlier[d] all before d, and `later` all after it.
  Buffer<Mask> own(dimensions), earlier(dimensions + 1);
  const double weight = 1.0 / static_cast<double>(std::max<size_t>(boxes.count, 1));
  for (size_t i = 0; i < boxes.count; ++i) {
    if (boxes.groups[i] == kNoGroup) continue;
    const double rows = right.group_starts()[boxes.groups[i] + 1] - right.group_starts()[boxes.groups[i]];
    live += rows > 0 ? weight : 0;
    group += weight * rows;
    if (sample.size == 0) {
      // There is no dimension, or no sampled row can match. The whole group is taken to match.
      matches += weight * rows;
      continue;
    }
    for (size_t d = 0; d < dimensions; ++d)
      test_keys(sample.keys[d], sample.size, boxes.low(d)[i], boxes.width(d)[i], own[d].data());
    // Where keys go with groups, as times do with days, only the row's own group says how many pass.
    Mask& among = earlier[0];
    if (!sample.groups.empty())
      test_keys({sample.groups.data()}, sample.size, boxes.groups[i], 0, among.data());
    if (sample.groups.empty() ||
        std::ranges::none_of(own, [&](const Mask& mask) { return masks.go_together(mask, among); }))
      among = everything;
    const double stands_for = rows / masks.count(among, among), scale = weight * stands_for;
    for (size_t d = 0; d < dimensions; ++d) {
      masks.intersect(own[d], among, own[d]);
      masks.intersect(earlier[d], own[d], earlier[d + 1]);
    }
    const Mask& all = earlier[dimensions];
    const double found = masks.count(all, all);
    matches += scale * found;
    matched += found > 0 ? weight : 0;
    until_match += weight * masks.until_match(among, all, backwards, stands_for);
    Mask later = everything;
    for (size_t d = dimensions; d-- > 0;) {
      passing[d] += scale * masks.count(own[d], own[d]);
      passing_others[d] += scale * masks.count(earlier[d], later);
      passing_until_match[d] += weight * masks.until_match(own[d], all, backwards, stands_for);
      masks.intersect(later, own[d], later);
      for (size_t e = 0; e < d && d < paired; ++e) {
        passing_both[d][e] += scale * masks.count(own[d], own[e]);
        passing_both[e][d] = passing_both[d][e];
      }
    }
  }
}

}  // namespace condjoin
