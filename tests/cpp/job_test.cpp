#include <gtest/gtest.h>

#include "fuzz_text.hpp"
#include "jobs/parse_job.hpp"
#include "jobs/step_plan.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kJob = R"(template:
  source: &file {local: "-", kind: text, delimiter: "\t", header: true, row_slice: [1, auto], types: {a: date}}
  select: [a, b]
sections:
  - name: listed
    source:
      reindex:
        - {column: A, comparison: join, comparator: ["x", y]}
        - {name: p, comparison: lt, comparator: 5e-8}
        - {column: B, comparator: "^a+", regex: true}
        - {column: C, comparison: antijoin, comparator_file: {local: "-", column: A, rows: [2, 1]}}
    output: listed.tsv
  - joins:
      - {with: {<<: *file, sheet: s}, on: [l.a < r.b, [a, b, "!="]], by: {k: j}, keep: largest(r.b), how: left}
      - with: *file
        by: [k]
        aggs: {n: count, s: sum(b), m: [b, max]}
)";

std::string key_of(const Section& section) {
  return digest_of(plan_section(section, [](const Source& source) { return source.path; }));
}

TEST(Job, SectionsInheritFromTheTemplateAndShareTheirFirstSteps) {
  const Job job = parse_job(kJob, "job.yaml", "out");
  ASSERT_EQ(job.sections.size(), 2);
  EXPECT_EQ(job.sections[1].output.path, "out/job-2.parquet");
  EXPECT_EQ(job.sections[1].joins[0].with.source.delimiter, '\t');
  const auto name = [](const Source&) { return "file"; };
  const auto first = plan_section(job.sections[0], name), second = plan_section(job.sections[1], name);
  EXPECT_EQ(digest_of(std::span(first).first(2)), digest_of(std::span(second).first(2)));
  EXPECT_NE(key_of(job.sections[0]), key_of(job.sections[1]));
}

TEST(Job, AnyMutationGivesAPlanOrACodedError) {
  std::mt19937_64 random(4);
  size_t valid = 0, refused = 0;
  for (size_t round = 0; round < fuzz_rounds(1500); ++round) {
    std::string text(kJob);
    for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
      const size_t at = text.find(": ", random() % text.size());
      if (at != std::string::npos && random() % 2 == 0) {
        // Replacing a whole value keeps the YAML valid, and so reaches the checks behind it.
        text.replace(at + 2, text.find_first_of(",}\n", at) - at - 2,
                     random_text(random, 1,
                                 {"[]", "{}", "[[]]", "[{}, ~, 1]", "{a: []}", "-1", "''", "*file", "true",
                                  "x", "sum(", "99999999999999999999", "'\"'", "\"\\0\"", "\"\\xff\""}));
      } else {
        text.replace(
            random() % text.size(), random() % 8,
            random_text(random, 2, {"[",   "]",   "{",  "}",  ",", ":", "- ",  "\n",   " ",  "\"",
                                    "&a ", "*a ", "? ", "!!", "|", "%", "---", "<<: ", "\t", "\xff"}));
      }
    }
    try {
      for (const Section& section : parse_job(text, "job.yaml", "").sections) {
        ASSERT_EQ(key_of(section).size(), 32);
        ASSERT_FALSE(describe_section(section).empty());
      }
      ++valid;
    } catch (const Error& error) {
      ASSERT_NE(error.detail().find("job.yaml:"), std::string::npos) << text << error.what();
      ++refused;
    }
  }
  EXPECT_GT(valid, 20);
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace condjoin
