#include "condjoin/error.hpp"

#include <gtest/gtest.h>

#include <string>

namespace condjoin {
namespace {

std::string message_of(const std::string& detail) { return Error(ErrorKind::value, "code", detail).what(); }

std::string message_showing(const std::string& shown) {
  return "[code] " + shown + "\nFor more, run: condjoin help code";
}

TEST(ErrorMessage, SpellsOutControlCharacters) {
  EXPECT_EQ(message_of("\x1b[2J\t\r\x7f"), message_showing("\\x1b[2J\\t\\r\\x7f"));
  EXPECT_EQ(message_of({'a', '\0', 'b'}), message_showing("a\\x00b"));
  EXPECT_EQ(message_of("\xC2\x9B"), message_showing("\\x9b"));
}

TEST(ErrorMessage, SpellsOutMarksThatReorderText) {
  EXPECT_EQ(message_of("\u202e.\u202c"), message_showing("\\u202e.\\u202c"));
  EXPECT_EQ(message_of("\u2066.\u2069"), message_showing("\\u2066.\\u2069"));
}

TEST(ErrorMessage, KeepsOtherText) {
  for (const char* text : {"two\nlines", "caf\u00e9 \u00a3 \u2026 a\\b \"c\"", "cut short \xE2\x80"})
    EXPECT_EQ(message_of(text), message_showing(text));
}

TEST(ErrorMessage, LeavesTheDetailAsGiven) {
  EXPECT_EQ(Error(ErrorKind::value, "code", "\x1b").detail(), "\x1b");
}

}  // namespace
}  // namespace condjoin
