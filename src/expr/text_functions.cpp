#include "expr/text_functions.hpp"

#include <utf8proc.h>

#include "base/characters.hpp"
#include "expr/logic.hpp"

namespace condjoin::ops {
namespace {

struct Character {
  int32_t code;  // -1 for a byte that starts no character
  size_t bytes;
};

Character first_character(std::string_view text) {
  int32_t code = -1;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes)} : Character{-1, 1};
}

bool is_ascii(std::string_view text) {
  char seen = 0;
  for (const char byte : text) seen |= byte;
  return (seen & 0x80) == 0;
}

// Replaces each finite text by what rewrite(text, out) writes.
// `rewrite` writes at most twice as many bytes as it is given, and returns their end.
template <class Rewrite>
void rewrite_texts(StringBlock& block, size_t count, const Rewrite& rewrite) {
  size_t total = 0;
  for (size_t i = 0; i < count; ++i) total += block.texts[i].size();
  Buffer<char> bytes(2 * total + 1);
  char* next = bytes.data();
  for (size_t i = 0; i < count; ++i) {
    if (block.states[i] != kFinite) continue;
    char* end = rewrite(block.texts[i], next);
    block.texts[i] = {next, end};
    next = end;
  }
  block.bytes.clear();
  block.bytes.push_back(std::move(bytes));
}

// A node that lets edit(block, count) change the texts.
template <class Edit>
Values map_texts(std::string_view name, const Values& text, Edit edit) {
  Values result = text_shape(text.type);
  result.may_be_lowest = text.may_be_lowest;
  result.may_be_highest = text.may_be_highest;
  result.reader = Values::ReadText([edit](Inputs in, const RowBlock& block, StringBlock& out) {
    in[0]->read(block, out);
    edit(out, block.count);
  });
  return node(std::move(result), name, {text});
}

// `first_ascii` is the first of the 26 ASCII letters that change.
Values change_case(std::string_view name, const Values& text, char first_ascii, int32_t (*change)(int32_t)) {
  const auto rewrite = [=](std::string_view from, char* out) {
    constexpr char kCaseBit = 'a' ^ 'A';
    if (is_ascii(from)) {
      return std::ranges::transform(
                 from, out,
                 [=](char c) {
                   return static_cast<char>(static_cast<uint8_t>(c - first_ascii) < 26 ? c ^ kCaseBit : c);
                 })
          .out;
    }
    while (!from.empty()) {
      const Character character = first_character(from);
      if (character.code < 0) {
        *out++ = from[0];
      } else {
        out += utf8proc_encode_char(change(character.code), reinterpret_cast<uint8_t*>(out));
      }
      from.remove_prefix(character.bytes);
    }
    return out;
  };
  return map_texts(name, text,
                   [rewrite](StringBlock& block, size_t count) { rewrite_texts(block, count, rewrite); });
}

// The bytes of the space that `text` starts with, or 0.
size_t leading_space(std::string_view text) {
  if (text.empty()) return 0;
  if ((text[0] & 0x80) == 0) return text[0] == ' ' ? 1 : 0;
  const Character character = first_character(text);
  return character.code >= 0 && utf8proc_category(character.code) == UTF8PROC_CATEGORY_ZS ? character.bytes
                                                                                          : 0;
}

std::string_view without_spaces(std::string_view text) {
  while (const size_t space = leading_space(text)) text.remove_prefix(space);
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && continues_character(text[last])) --last;
    if (leading_space(text.substr(last)) != text.size() - last) break;
    text = text.substr(0, last);
  }
  return text;
}

size_t after_character(std::string_view text, size_t at) {
  ++at;
  while (at < text.size() && continues_character(text[at])) ++at;
  return at;
}

}  // namespace

Values lower_case(const Values& text) { return change_case("lower", text, 'A', utf8proc_tolower); }
Values upper_case(const Values& text) { return change_case("upper", text, 'a', utf8proc_toupper); }

Values trimmed(const Values& text) {
  return map_texts("trim", text, [](StringBlock& block, size_t count) {
    std::transform(block.texts, block.texts + count, block.texts, without_spaces);
  });
}

Values text_length(const Values& text) {
  Values result = exact_shape(Family::number, make_type("l"));
  const bool in_bytes = text.type->kind == Kind::binary;
  result.reader = Values::ReadExact([in_bytes](Inputs in, const RowBlock& block, ExactBlock& out) {
    const Scratch<StringBlock> read;
    in[0]->read(block, *read);
    out.width = ExactBlock::Width::narrow;
    out.all_finite = false;
    for (size_t i = 0; i < block.count; ++i) {
      const std::string_view cell = read->texts[i];
      out.narrow[i] = std::ssize(cell) - (in_bytes ? 0 : std::ranges::count_if(cell, continues_character));
      out.states[i] = read->states[i] == kFinite ? kFinite : kMissing;
    }
  });
  return node(std::move(result), "length", {text});
}

Values test_texts(std::string_view name, const Values& a, const Values& b,
                  bool (*holds)(std::string_view, std::string_view)) {
  Values result = boolean_shape();
  result.reader = Values::Test([holds](Inputs in, const RowBlock& block, uint64_t* is_true,
                                       uint64_t* is_false) {
    const Scratch<StringBlock> first, second;
    in[0]->read(block, *first);
    in[1]->read(block, *second);
    uint8_t unknown[kBlockRows];
    for (size_t i = 0; i < block.count; ++i) unknown[i] = (first->states[i] | second->states[i]) != kFinite;
    drop_flagged(unknown, block.count, is_true);
    split_rows(block.count, is_true, is_false, [&] {
      narrow_each(block.count, is_true, [&](size_t i) { return holds(first->texts[i], second->texts[i]); });
    });
  });
  return node(std::move(result), name, {a, b});
}

// Greedy wildcard matching with one point of return: after a mismatch, only the last % need take one more
// character. So the cost is at most the product of the two lengths.
bool is_like(std::string_view text, std::string_view pattern) {
  size_t at = 0, in_pattern = 0;
  std::optional<size_t> after_percent;
  size_t percent_reaches = 0;
  while (at < text.size()) {
    const bool has_more = in_pattern < pattern.size();
    if (has_more && pattern[in_pattern] == '%') {
      after_percent = ++in_pattern;
      percent_reaches = at;
    } else if (has_more && (pattern[in_pattern] == '_' || pattern[in_pattern] == text[at])) {
      at = pattern[in_pattern++] == '_' ? after_character(text, at) : at + 1;
    } else if (after_percent) {
      at = percent_reaches = after_character(text, percent_reaches);
      in_pattern = *after_percent;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', in_pattern) == std::string_view::npos;
}

Values end_of_prefix(const Values& prefix) {
  Values result = map_texts("end of prefix", prefix, [](StringBlock& block, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      std::string_view& text = block.texts[i];
      while (text.ends_with('\xff')) text.remove_suffix(1);
      if (text.empty() && block.states[i] == kFinite) block.states[i] = kHighest;
    }
    rewrite_texts(block, count, [](std::string_view from, char* out) {
      char* end = std::ranges::copy(from, out).out;
      end[-1] = static_cast<char>(end[-1] + 1);
      return end;
    });
  });
  result.may_be_highest = true;
  return result;
}

}  // namespace condjoin::ops
