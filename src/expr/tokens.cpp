#include "expr/tokens.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace condjoin {
namespace {

constexpr size_t kMaxTokens = 8192;
constexpr size_t kMaxNumberLength = 400;
constexpr size_t kMaxExponentDigits = 3;
constexpr size_t kShownAround = 70;

bool continues_character(char c) { return (c & 0xC0) == 0x80; }

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text) : text_(text) {}

  Token next(bool after_dot) {
    skip([](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
    const size_t start = at_;
    if (at_ == text_.size()) return {Token::Form::end, "", start};
    if (peek() == '\'') return {Token::Form::string, quoted(), start};
    if (peek() == '"' || peek() == '`') return {Token::Form::quoted_name, quoted(), start};
    if (!after_dot && (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)) && !follows_name())))
      return number();
    if (is_name_character(peek())) return {Token::Form::word, std::string(skip(is_name_character)), start};
    constexpr std::string_view kPairs[] = {"==", "!=", "<=", ">=", "<>", "||", "&&"};
    at_ += std::ranges::count(kPairs, text_.substr(at_, 2)) ? 2 : 1;
    return {Token::Form::symbol, std::string(text_.substr(start, at_ - start)), start};
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool follows_name() const { return at_ > 0 && is_name_character(text_[at_ - 1]); }

  template <class Test>
  std::string_view skip(Test test) {
    const size_t start = at_;
    while (at_ < text_.size() && test(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  // A doubled quote stands for one.
  std::string quoted() {
    const size_t start = at_;
    const char quote = text_[at_++];
    for (std::string value;; value += quote, ++at_) {
      value += skip([=](char c) { return c != quote; });
      if (at_++ == text_.size()) fail_syntax(text_, start, "This quote is never closed.");
      if (peek() != quote) return value;
    }
  }

  Token number() {
    const size_t start = at_;
    skip(is_digit);
    if (peek() == '.') ++at_, skip(is_digit);
    const size_t sign = peek(1) == '-' || peek(1) == '+';
    size_t exponent_digits = 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      exponent_digits = skip(is_digit).size();
    }
    if (at_ - start > kMaxNumberLength || exponent_digits > kMaxExponentDigits) {
      fail_syntax(text_, start, "This number has too many digits. For no limit, write inf.");
    }
    Token token{Token::Form::number, std::string(text_.substr(start, at_ - start)), start};
    const std::string_view written = skip(is_name_character);
    // A capital M is a month elsewhere, and must not pass for a minute.
    const std::string unit = written == "M" ? "M" : lowercase(written);
    for (const auto& [name, nanoseconds] : kDurationUnits) token.unit_ns += name == unit ? nanoseconds : 0;
    if (!unit.empty() && token.unit_ns == 0) {
      fail_syntax(text_, at_ - unit.size(),
                  "This is not a unit. Use w, d, h, m (minutes), s, ms, us or ns, as in 1h + 30m.");
    }
    return token;
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  Tokenizer tokenizer(text);
  std::vector<Token> tokens;
  do {
    if (tokens.size() == kMaxTokens) {
      fail(ErrorKind::value, "limit-exceeded",
           "The conditions have over {} words and signs. For a list of values, use filter_in.", kMaxTokens);
    }
    tokens.push_back(tokenizer.next(!tokens.empty() && tokens.back().form == Token::Form::symbol &&
                                    tokens.back().text == "."));
  } while (tokens.back().form != Token::Form::end);
  return tokens;
}

void fail_syntax(std::string_view text, size_t at, std::string_view cause) {
  size_t begin = at - std::min(at, kShownAround);
  while (begin < at && continues_character(text[begin])) ++begin;
  size_t end = std::min(text.size(), at + kShownAround);
  while (end < text.size() && continues_character(text[end])) ++end;
  std::string shown(text.substr(begin, end - begin));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  const size_t column =
      at - begin - std::ranges::count_if(text.substr(begin, at - begin), continues_character);
  fail(ErrorKind::value, "condition-syntax", "{}\n  {}\n  {}^", cause, shown, std::string(column, ' '));
}

}  // namespace condjoin
