#include "kernels/gather.hpp"

#include <gtest/gtest.h>

#include "arrow/read.hpp"

namespace condjoin {
namespace {

TEST(Gather, TextAcrossChunksWithPadding) {
  const std::vector<std::string_view> first{"a", {}, "a value that is longer than one block of bytes"},
      second{"", "z"};
  for (const char* format : {"u", "U"}) {
    const std::vector<Table> parts{{{make_text_column("s", make_type(format), first)}, 3},
                                   {{make_text_column("s", make_type(format), second)}, 2}};
    const std::vector<Row> rows{4, kNoRow, 2, 1, 3, 0};
    const Column taken = take(concatenate(parts).columns[0], rows, true);
    std::vector<std::string_view> values(rows.size());
    read_text(taken, 0, rows.size(), values.data());
    EXPECT_EQ(values, (std::vector<std::string_view>{"z", "", first[2], "", "", "a"}));
    EXPECT_EQ(values[1].data(), nullptr);
    EXPECT_EQ(values[3].data(), nullptr);
    EXPECT_NE(values[4].data(), nullptr);
  }
}

}  // namespace
}  // namespace condjoin
