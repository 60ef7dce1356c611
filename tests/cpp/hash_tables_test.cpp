#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/context.hpp"
#include "base/parallel.hpp"
#include "kernels/integer_table.hpp"
#include "kernels/text_table.hpp"

namespace condjoin {
namespace {

template <class T>
class FirstSeen {
 public:
  uint32_t add(const T& value) { return ids_.try_emplace(value, ids_.size()).first->second; }
  uint32_t find(const T& value) const { return ids_.contains(value) ? ids_.at(value) : kAbsentId; }
  size_t size() const { return ids_.size(); }

 private:
  std::map<T, uint32_t> ids_;
};

TEST(IntegerTable, NumbersValuesByFirstAppearance) {
  std::mt19937_64 random(1);
  const Context context{.threads = 2};
  const ActiveContext active(context);
  for (const size_t rows : {0, 1, 300, 60000}) {
    for (const uint64_t distinct : {1, 24, 5000, 1000000}) {
      for (const uint64_t step : {uint64_t{1}, uint64_t{1} << 40, ~uint64_t{0} / 3}) {
        std::vector<uint64_t> values(rows), probes(1000);
        for (uint64_t& value : values) value = (random() % distinct - 5) * step;
        for (uint64_t& value : probes) value = (random() % (2 * distinct) - 9) * step;
        std::vector<uint32_t> ids(rows), found(probes.size());
        const IntegerTable table(values, ids.data());
        FirstSeen<uint64_t> expected;
        for (size_t i = 0; i < rows; ++i) ASSERT_EQ(ids[i], expected.add(values[i]));
        ASSERT_EQ(table.size(), expected.size());
        for (const bool filtered : {false, true}) {
          IntegerTable probed(values, nullptr);
          if (filtered) probed.add_filter(values);
          probed.find(probes, found.data());
          for (size_t i = 0; i < probes.size(); ++i) ASSERT_EQ(found[i], expected.find(probes[i]));
        }
      }
    }
  }
}

TEST(TextTable, NumbersValuesByFirstAppearance) {
  std::mt19937_64 random(2);
  const Context context{.threads = 2};
  const ActiveContext active(context);
  for (const size_t distinct : {1, 24, 3000, 100000}) {
    std::vector<std::string> pool(2 * distinct);
    for (std::string& text : pool) {
      for (size_t size = random() % 20; size > 0; --size) text += "\0a\xff"[random() % 3];
    }
    const auto draw = [&](size_t rows, size_t among) {
      std::vector<std::string_view> values(rows);
      for (auto& value : values) value = random() % 9 ? pool[random() % among] : std::string_view();
      return values;
    };
    const auto values = draw(50000, distinct), probes = draw(2000, pool.size());
    std::vector<uint32_t> ids(values.size()), found(probes.size());
    const TextTable table(make_text_column("", make_type("z"), values), ids.data());
    FirstSeen<std::string_view> expected;
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(ids[i], values[i].data() ? expected.add(values[i]) : kNullId);
      ASSERT_TRUE(!values[i].data() || table.value(ids[i]) == values[i]);
    }
    ASSERT_EQ(table.size(), expected.size());
    TextTable::Finder(table, make_text_column("", make_type("Z"), probes))
        .find(0, probes.size(), found.data());
    for (size_t i = 0; i < probes.size(); ++i)
      ASSERT_EQ(found[i], probes[i].data() ? expected.find(probes[i]) : kNullId);
  }
}

TEST(SlotTable, TellsApartValuesWithOneDigest) {
  struct Colliding : KeySource {
    bool has_digests() const override { return true; }
    void read(size_t, size_t count, SlotKey* keys) const override {
      std::fill_n(keys, count, SlotKey{7, SlotKey::kDigestTag});
    }
    bool same(size_t row, Row stored) const override { return row % 5 == stored % 5; }
  };
  std::vector<uint32_t> ids(5);
  const SlotTable table(Colliding(), 3, nullptr);
  table.find(Colliding(), 5, 5, ids.data());
  EXPECT_EQ(ids, (std::vector<uint32_t>{0, 1, 2, kAbsentId, kAbsentId}));
}

}  // namespace
}  // namespace condjoin
