#include "expr/tokens.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace condjoin {
namespace {

constexpr size_t kMaxTokens = 8192;
constexpr size_t kMaxNumberLength = 400;
constexpr size_t kMaxExponentDigits = 3;
constexpr size_t kShownAround = 70;  // bytes of the text on each side of a syntax error

constexpr DurationUnit kUnits[] = {{"y", 0, 12},
                                   {"mo", 0, 1},
                                   {"w", 604'800'000'000'000},
                                   {"d", 86'400'000'000'000},
                                   {"h", 3'600'000'000'000},
                                   {"min", 60'000'000'000},
                                   {"m", 60'000'000'000},
                                   {"s", 1'000'000'000},
                                   {"ms", 1'000'000},
                                   {"us", 1'000},
                                   {"ns", 1}};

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
    if (peek() == '$' && is_name_character(peek(1))) {
      ++at_;
      return {Token::Form::parameter, std::string(skip(is_name_character)), start};
    }
    if (is_name_character(peek())) return {Token::Form::word, std::string(skip(is_name_character)), start};
    constexpr std::string_view kPairs[] = {"==", "!=", "<=", ">=", "<>", "||", "&&"};
    at_ += std::ranges::count(kPairs, text_.substr(at_, 2)) ? 2 : 1;
    return {Token::Form::symbol, std::string(text_.substr(start, at_ - start)), start};
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool days_or_weeks_follow() const {
    size_t digits = 0;
    while (is_digit(peek(digits))) ++digits;
    return digits > 0 && std::string_view("dDwW").find(peek(digits)) != std::string_view::npos;
  }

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
    if (peek() == '.') {
      ++at_;
      skip(is_digit);
    }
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
    token.continues_duration = start > 0 && start == end_of_unit_;
    const std::string_view written = skip([](char c) { return is_name_character(c) && !is_digit(c); });
    // A capital M is a month elsewhere, and must not pass for a minute.
    token.unit = written == "M" ? "M" : lowercase(written);
    if (written.empty() ? token.continues_duration : !find_unit(token.unit)) {
      fail_syntax(text_, at_ - written.size(),
                  "Expected a unit: y, mo, w, d, h, min, s, ms, us or ns, as in 1h30min.");
    }
    if (!written.empty()) end_of_unit_ = at_;
    // In 1h30m and 5m30s, m is minutes. In 1y6m and 3m15d it may be meant as months, so it stays m, which the
    // binder refuses to add to a date.
    const bool has_other_unit = token.continues_duration || is_digit(peek());
    const bool may_be_months = (token.continues_duration && last_unit_ == "y") || days_or_weeks_follow();
    if (token.unit == "m" && has_other_unit && !may_be_months) token.unit = "min";
    last_unit_ = token.unit;
    return token;
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t end_of_unit_ = 0;
  std::string last_unit_;  // of the last number
};

}  // namespace

const DurationUnit* find_unit(std::string_view name) {
  const auto* found = std::ranges::find(kUnits, name, &DurationUnit::name);
  return found == std::end(kUnits) ? nullptr : found;
}

std::vector<Token> tokenize(std::string_view text) {
  Tokenizer tokenizer(text);
  std::vector<Token> tokens;
  do {
    if (tokens.size() == kMaxTokens) {
      fail(ErrorKind::value, "limit-exceeded",
           "The text has over {} words and signs. For a list of values, write `in $list`.", kMaxTokens);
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
