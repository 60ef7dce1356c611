#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

namespace condjoin {

// A pattern as a nondeterministic automaton over the ASCII characters and one more, which stands for all
// others.
struct PatternGraph {
  static constexpr size_t kMostNodes = 256;
  static constexpr size_t kOtherCharacter = 128;
  using Characters = std::bitset<kOtherCharacter + 1>;

  // A `fork` goes on to both `next` and `other`. Node 0 accepts.
  enum class Step { accept, character, fork, text_begin, text_end, word_edge };
  struct Node {
    Step step = Step::accept;
    size_t next = 0;
    size_t other = 0;
    Characters characters;
  };

  std::vector<Node> nodes{1};
  size_t start = 0;
  // False if the pattern may tell one character outside ASCII from another.
  bool others_alike = true;

  static bool is_word_character(int c) {
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
  }

  // For a valid RE2 pattern of characters, classes, groups, |, repeats, ^, $, \b and a leading (?i).
  static std::optional<PatternGraph> build(const std::string& pattern);
};

}  // namespace condjoin
