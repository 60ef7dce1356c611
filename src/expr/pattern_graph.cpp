#include "expr/pattern_graph.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

namespace condjoin {
namespace {

using Step = PatternGraph::Step;
constexpr size_t kUnbounded = SIZE_MAX;

struct Unsupported : std::exception {};

// One step, or else a choice of sequences; repeated from `least` to `most` times.
struct Piece {
  std::optional<PatternGraph::Node> node;
  std::vector<std::vector<Piece>> choices;
  size_t least = 1;
  size_t most = 1;
};

bool is_ascii(char c) { return static_cast<uint8_t>(c) < 128; }

class Builder {
 public:
  explicit Builder(std::string_view pattern) : rest_(pattern) {
    ignores_case_ = skip("(?i)");
    graph_.others_alike = !ignores_case_ && std::ranges::all_of(pattern, is_ascii);
  }

  PatternGraph build() {
    graph_.start = link(read_choices(), 0);
    return std::move(graph_);
  }

 private:
  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char take() {
    if (rest_.empty()) throw Unsupported();
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }

  Piece read_choices() {
    Piece group;
    group.choices.emplace_back();
    while (!rest_.empty() && !skip(")")) {
      if (skip("|")) {
        group.choices.emplace_back();
      } else {
        read_repeat(group.choices.back().emplace_back(read_piece()));
      }
    }
    return group;
  }

  Piece read_piece() {
    if (skip("(?:") || skip("(")) return read_choices();
    if (skip("^")) return {.node = {{Step::text_begin}}};
    if (skip("$")) return {.node = {{Step::text_end}}};
    if (skip("\\b")) return {.node = {{Step::word_edge}}};
    const char* begin = rest_.data();
    const char first = take();
    // Flags, named groups, and braces that are no repeat.
    if (std::string_view("?*+{").find(first) != std::string_view::npos) throw Unsupported();
    if (first == '\\') skip_escaped();
    if (first == '[') skip_class();
    while (!rest_.empty() && (rest_.front() & 0xC0) == 0x80) take();
    return {.node = {{.step = Step::character, .characters = characters_of({begin, rest_.data()})}}};
  }

  void skip_escaped() {
    const char c = take();
    if (PatternGraph::is_word_character(c) &&
        std::string_view("dDwWsStnrf").find(c) == std::string_view::npos)
      throw Unsupported();
  }

  void skip_class() {
    skip("^");
    skip("]");
    for (char c = take(); c != ']'; c = take()) {
      if (c == '[') throw Unsupported();
      if (c == '\\') skip_escaped();
    }
  }

  void read_repeat(Piece& piece) {
    static const RE2 counted(R"(\{(0|[1-9]\d{0,2})(,([1-9]\d{0,2})?)?\})");
    re2::StringPiece text(rest_.data(), rest_.size());
    if (std::string comma, most;
        rest_.starts_with('{') && RE2::Consume(&text, counted, &piece.least, &comma, &most)) {
      piece.most = comma.empty() ? piece.least : most.empty() ? kUnbounded : std::stoul(most);
      rest_ = {text.data(), text.size()};
    } else if (rest_.starts_with('*') || rest_.starts_with('+') || rest_.starts_with('?')) {
      const char sign = take();
      piece.least = sign == '+';
      piece.most = sign == '?' ? 1 : kUnbounded;
    } else {
      return;
    }
    skip("?");  // a lazy repeat finds the same cells
  }

  PatternGraph::Characters characters_of(const std::string& atom) {
    const auto [known, is_new] = atoms_.try_emplace(atom);
    PatternGraph::Characters& characters = known->second;
    if (!is_new) return characters;
    if (atom.size() == 1 && atom != "." && !ignores_case_)
      return characters.set(static_cast<uint8_t>(atom[0]));
    const RE2 regex((ignores_case_ ? "(?i)" : "") + atom, RE2::Quiet);
    for (size_t c = 0; c < PatternGraph::kOtherCharacter; ++c)
      characters[c] = RE2::FullMatch(std::string(1, static_cast<char>(c)), regex);
    return characters.set(PatternGraph::kOtherCharacter, RE2::FullMatch("é", regex));
  }

  size_t add(const PatternGraph::Node& node) {
    if (graph_.nodes.size() == PatternGraph::kMostNodes) throw Unsupported();
    graph_.nodes.push_back(node);
    return graph_.nodes.size() - 1;
  }

  // These return the node that matches `piece` and then goes on to `next`.
  size_t link_once(const Piece& piece, size_t next) {
    if (piece.node) return add({piece.node->step, next, 0, piece.node->characters});
    std::optional<size_t> entry;
    for (const std::vector<Piece>& sequence : piece.choices) {
      size_t first = next;
      for (size_t i = sequence.size(); i-- > 0;) first = link(sequence[i], first);
      entry = entry ? add({Step::fork, first, *entry}) : first;
    }
    return entry.value_or(next);
  }

  size_t link(const Piece& piece, size_t next) {
    size_t first = next;
    if (piece.most == kUnbounded) {
      first = add({Step::fork, 0, next});
      const size_t body = link_once(piece, first);
      graph_.nodes[first].next = body;
    } else {
      for (size_t i = piece.least; i < piece.most; ++i)
        first = add({Step::fork, link_once(piece, first), next});
    }
    for (size_t i = 0; i < piece.least; ++i) first = link_once(piece, first);
    return first;
  }

  std::string_view rest_;
  bool ignores_case_;
  std::map<std::string, PatternGraph::Characters> atoms_;
  PatternGraph graph_;
};

}  // namespace

std::optional<PatternGraph> PatternGraph::build(const std::string& pattern) {
  // This also bounds the depth of the recursion.
  if (pattern.size() > 2 * kMostNodes) return std::nullopt;
  try {
    return Builder(pattern).build();
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

}  // namespace condjoin
