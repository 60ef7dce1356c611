#include <gtest/gtest.h>
#include <re2/re2.h>

#include <random>

#include "base/number_text.hpp"
#include "compat/row_filter.hpp"
#include "expr/pattern.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

Table text_batch(const std::vector<std::string_view>& cells) {
  return {{make_text_column("x", make_type("u"), cells)}, cells.size()};
}

Table integer_batch(const std::vector<int64_t>& cells) {
  return {{make_column("x", make_type("l"), Buffer<int64_t>(cells))}, cells.size()};
}

Entry list_entry(const char* comparison, const std::vector<std::string>& members) {
  Entry entry{.column = "A", .comparison = comparison, .shape = Entry::Shape::list};
  for (const std::string& member : members) entry.comparator.push_back({member});
  return entry;
}

std::string draw(std::mt19937& random, const std::vector<std::string>& parts, size_t most) {
  std::string text;
  for (size_t count = 1 + random() % most; count > 0; --count) text += parts[random() % parts.size()];
  return text;
}

TEST(RowFilter, CountsIdentifiersOverAllBatches) {
  for (const bool typed : {false, true}) {
    RowFilter filter({list_entry("antijoin", {"9", "1", "03", "2", "1"}), list_entry("join", {"7"})});
    filter.apply(typed ? integer_batch({1, 3, 1}) : text_batch({"1", "3", "1"}));
    filter.apply(typed ? integer_batch({4, 2}) : text_batch({{}, "2"}));
    const std::vector<ListReport> reports = filter.reports();
    ASSERT_EQ(reports.size(), 2);
    EXPECT_EQ(reports[0].identifiers, 4);
    EXPECT_EQ(reports[0].never_seen, 2);
    EXPECT_EQ(reports[0].first_never_seen, (std::vector<std::string>{"9", "03"}));
    EXPECT_FALSE(reports[0].warning);
    EXPECT_EQ(reports[1].entry, 1);
    EXPECT_EQ(reports[1].warning.value_or(Warning()).code, "membership-no-match");
  }
}

TEST(RowFilter, NamesTheRowOfTheWholeTable) {
  RowFilter filter(
      {{.name = "x", .comparison = "lt", .shape = Entry::Shape::scalar, .comparator = {{"5e-8", false}}}});
  const auto message = [&](size_t first_row, const std::vector<size_t>& numbers) -> std::string {
    try {
      filter.apply(text_batch({"1", "NA"}), first_row, numbers);
    } catch (const Error& error) {
      return error.detail();
    }
    return "";
  };
  EXPECT_TRUE(message(100, {}).starts_with("Row 101 "));
  EXPECT_TRUE(message(0, {8, 5}).starts_with("Row 5 "));
}

TEST(Entry, ReportsAllItsProblems) {
  const Entry entry{
      .comparison = "join", .shape = Entry::Shape::list, .comparator = {{"007", false}}, .regex = true};
  const std::vector<Error> problems = check_entry(entry);
  ASSERT_EQ(problems.size(), 3);
  EXPECT_EQ(problems[0].code(), "entry-invalid");
  EXPECT_EQ(problems[1].code(), "comparison-regex-requires-eq-ne");
  EXPECT_NE(problems[2].detail().find("\"007\""), std::string::npos);
}

TEST(Pattern, SearchingCellsTogetherAgreesWithSearchingEach) {
  const std::vector<std::string> syntax{
      "a", "b",   "k", "1", "é",   ".",   "\\d",  "\\W",  "\\s",   "\\.",   "[ab]", "[^a]", "[]a-]", "[é1]",
      "(", "(?:", ")", ")", "|",   "*",   "+",    "?",    "{2}",   "{0,2}", "{1,}", "{01}", "{0}",   "{",
      "}", "]",   "^", "$", "\\b", "\\B", "(?i)", "(?s)", "(?-m)", "\\A",   "\\z",  "\\n"};
  const std::vector<std::string> letters{"a", "a",  "b", "A", "k",      "1", "_", ".",
                                         " ", "\n", "é", "É", "\u212A", "😀", "]", "{"};
  std::mt19937 random(3);
  std::vector<std::string> within_line = letters;
  std::erase(within_line, "\n");
  for (size_t round = 0; round < 5000; ++round) {
    const std::string pattern = (round % 8 ? "" : "(?i)") + draw(random, syntax, 7);
    const RE2 regex(pattern, RE2::Quiet);
    if (!regex.ok()) continue;
    std::vector<std::string> texts{""};
    while (texts.size() < 60)
      texts.push_back(draw(random, round % 5 ? within_line : letters, round % 16 ? 6 : 90));
    uint64_t kept = low_bits(texts.size());
    keep_matching(pattern, std::vector<std::string_view>(texts.begin(), texts.end()), &kept);
    for (size_t i = 0; i < texts.size(); ++i)
      ASSERT_EQ(bit_at(&kept, i), RE2::PartialMatch(texts[i], regex)) << pattern << " on " << texts[i];
  }
}

TEST(TextForm, ReadsBackWhatItWritesAndNothingElse) {
  const std::vector<std::string> noise{"",  "0", "9", "99999999999", "-",   "+",   ".",
                                       ":", " ", "e", "nan",         "inf", "\xff"};
  std::mt19937 random(4);
  for (const char* format :
       {"c", "L", "l", "_pli128", "_plu128", "e", "f", "g", "d:9,2,32", "d:38,10", "d:76,3,256", "d:9,-2",
        "tdD", "tdm", "ttu", "tsn:", "tsm:+05:30", "tsu:Europe/Dublin"}) {
    const Type type = Type::parse(format);
    const TextForm form(type);
    const auto written = [&](const void* value) {
      std::string text;
      form.append(value, text);
      return text;
    };
    for (size_t round = 0; round < 4000; ++round) {
      uint8_t value[TextForm::kMostValueBytes], parsed[TextForm::kMostValueBytes];
      std::ranges::fill(value, random() % 2 ? 0xFF : 0);
      std::generate_n(value, 1 + random() % type.width, std::ref(random));
      std::string text = written(value);
      ASSERT_TRUE(form.parse(text, parsed)) << format << " " << text;
      ASSERT_EQ(written(parsed), text) << format;
      text.replace(random() % text.size(), random() % 3, draw(random, noise, 2));
      ASSERT_TRUE(!form.parse(text, parsed) || written(parsed) == text) << format << " " << text;
    }
  }
}

TEST(NumberText, ExactOrderAgreesWithStrtod) {
  const std::vector<std::string> parts{"0", "0", "1", "5", "9", "-", "+", ".", "e", "E", " ", "inf", "400"};
  std::mt19937 random(5);
  std::string last = "0";
  for (size_t round = 0; round < 200000; ++round) {
    const std::string text = draw(random, parts, 6);
    char* end = nullptr;
    const double expected = std::strtod(text.c_str(), &end), before = std::strtod(last.c_str(), nullptr);
    const bool is_number = end != text.c_str() && end[std::strspn(end, " ")] == 0;
    ASSERT_EQ(parse_number(text), is_number ? std::optional(expected) : std::nullopt) << text;
    if (!is_number) continue;
    if (expected != before || std::isnormal(expected)) {
      ASSERT_TRUE((ExactNumber(text) <=> ExactNumber(last)) == (expected <=> before))
          << text << " and " << last;
    }
    last = text;
  }
}

}  // namespace
}  // namespace condjoin
