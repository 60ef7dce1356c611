// Seeded tables, conditions that are also written as C++, and the nested loop that joins by them.
#pragma once

#include <cmath>
#include <random>

#include "plan/request.hpp"
#include "tables.hpp"

namespace condjoin::fixtures {

// `a`, `v` and `s` can be missing, and `f` can be NaN. `hi` is near `lo`, and now and then below it.
struct Record {
  std::optional<int64_t> a, v;
  int64_t lo, hi, y, g;
  double f;
  std::string s;
};

struct Case {
  const char* on;
  bool (*holds)(const Record& l, const Record& r);
};

// The first kSelectiveCases match few pairs of tables with a wide range.
inline constexpr size_t kSelectiveCases = 5;
inline constexpr Case kCases[] = {
    {"l.a between r.lo and r.hi", [](auto& l, auto& r) { return l.a && r.lo <= *l.a && *l.a <= r.hi; }},
    {"g and [l.lo, l.hi) overlaps [r.lo, r.hi)",
     [](auto& l, auto& r) { return l.g == r.g && l.lo < r.hi && r.lo < l.hi; }},
    {"abs(l.f - r.f) <= 2.5", [](auto& l, auto& r) { return std::abs(l.f - r.f) <= 2.5; }},
    {"l.s == r.s and l.y != r.y", [](auto& l, auto& r) { return l.y != r.y && !l.s.empty() && l.s == r.s; }},
    {"r.lo > l.lo - 30 and r.lo <= l.lo and r.y < l.y and r.g >= l.g",
     [](auto& l, auto& r) { return r.lo > l.lo - 30 && r.lo <= l.lo && r.y < l.y && r.g >= l.g; }},
    {"l.a < r.a", [](auto& l, auto& r) { return l.a && r.a && l.a < r.a; }},
    {"l.lo < r.lo and l.y > r.y", [](auto& l, auto& r) { return l.lo < r.lo && l.y > r.y; }},
    {"g and l.s < r.s and l.y >= r.f",
     [](auto& l, auto& r) { return l.g == r.g && !l.s.empty() && l.s < r.s && double(l.y) >= r.f; }},
    {"l.a != r.a and r.g == 1", [](auto& l, auto& r) { return l.a && r.a && l.a != r.a && r.g == 1; }},
    {"l.lo + l.g >= r.lo and l.y < coalesce(r.a, inf)",
     [](auto& l, auto& r) { return l.lo + l.g >= r.lo && (!r.a || l.y < *r.a); }},
};

// The rows in two chunks, of which the second has an offset.
inline Table table_of(const std::vector<Record>& records) {
  const auto cells = [&]<class Value>(Value, auto member) {
    std::vector<std::optional<Value>> values;
    values.reserve(records.size());
    for (const Record& record : records) values.emplace_back(record.*member);
    return values;
  };
  const auto integers = [&](const char* name, auto member) {
    return column_of<int64_t>(name, "l", cells(int64_t{}, member));
  };
  std::vector<std::string_view> texts;
  texts.reserve(records.size());
  for (const Record& record : records) texts.push_back(record.s.empty() ? std::string_view() : record.s);
  const Table whole{{integers("a", &Record::a), integers("v", &Record::v), integers("lo", &Record::lo),
                     integers("hi", &Record::hi), column_of<int32_t>("y", "i", cells(int64_t{}, &Record::y)),
                     integers("g", &Record::g), column_of<double>("f", "g", cells(double{}, &Record::f)),
                     make_text_column("s", make_type("u"), texts)},
                    records.size()};
  const size_t cut = whole.rows / 3;
  return concatenate(std::vector{whole.slice(0, cut), whole.slice(cut, whole.rows - cut)});
}

struct Sample {
  Sample(size_t rows, int64_t range, uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
    const auto mostly = [&](int64_t value) { return below(10) ? std::optional(value) : std::nullopt; };
    for (size_t i = 0; i < rows; ++i) {
      const int64_t lo = below(range), length = below(50) ? below(20) - 2 : below(range / 50 + 1);
      records.push_back({mostly(below(range)), mostly(below(200) - 100), lo, lo + length, below(range),
                         below(3), below(20) ? double(below(4 * range)) / 4 : NAN,
                         below(10) ? "name " + std::to_string(below(range)) : ""});
    }
    if (seed % 3 == 0) std::ranges::stable_sort(records, {}, &Record::lo);
    input.keys = input.payload = table_of(records);
  }

  std::vector<Record> records;
  Input input;
};

// For each left row, its right rows in order.
using Expected = std::vector<std::vector<int64_t>>;

inline Expected nested_loop(const Sample& left, const Sample& right, const Case& join) {
  Expected found(left.records.size());
  for (size_t i = 0; i < left.records.size(); ++i) {
    for (size_t j = 0; j < right.records.size(); ++j) {
      if (join.holds(left.records[i], right.records[j])) found[i].push_back(static_cast<int64_t>(j));
    }
  }
  return found;
}

inline Conditions conditions_of(std::string_view text) {
  Conditions conditions;
  parse_conditions(text, conditions);
  return conditions;
}

}  // namespace condjoin::fixtures
