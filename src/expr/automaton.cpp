#include "expr/automaton.hpp"

#include <algorithm>

#include "expr/pattern_graph.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin {
namespace {

using Step = PatternGraph::Step;
using Nodes = std::bitset<PatternGraph::kMostNodes>;

// What lies on one side of a position in the text.
enum class Neighbour { edge, word, other };

// The nodes that the last character led to. A match may begin anywhere, so the graph's start is implied.
struct State {
  Nodes nodes;
  Neighbour before = Neighbour::edge;
  bool operator==(const State&) const = default;
};

// The nodes that `state` reaches without reading a character.
Nodes closure(const PatternGraph& graph, const State& state, Neighbour after) {
  Nodes reached;
  std::vector<size_t> waiting{graph.start};
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (state.nodes[i]) waiting.push_back(i);
  }
  while (!waiting.empty()) {
    const size_t at = waiting.back();
    waiting.pop_back();
    if (reached[at]) continue;
    reached.set(at);
    const PatternGraph::Node& node = graph.nodes[at];
    if (node.step == Step::fork) waiting.push_back(node.other);
    if (node.step == Step::fork || (node.step == Step::text_begin && state.before == Neighbour::edge) ||
        (node.step == Step::text_end && after == Neighbour::edge) ||
        (node.step == Step::word_edge && (state.before == Neighbour::word) != (after == Neighbour::word)))
      waiting.push_back(node.next);
  }
  return reached;
}

// Whether a match can begin after the first character.
bool begins_anywhere(const PatternGraph& graph) {
  Nodes reached;
  for (const Neighbour before : {Neighbour::word, Neighbour::other}) {
    for (const Neighbour after : {Neighbour::edge, Neighbour::word, Neighbour::other})
      reached |= closure(graph, {{}, before}, after);
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (reached[i] && graph.nodes[i].characters.any()) return true;
  }
  return reached[0];
}

std::string literal_prefix(const PatternGraph& graph) {
  std::string prefix;
  for (const auto* node = &graph.nodes[graph.start]; graph.others_alike && node->characters.count() == 1;
       node = &graph.nodes[node->next]) {
    size_t character = 0;
    while (!node->characters[character]) ++character;
    if (character == PatternGraph::kOtherCharacter) break;
    prefix += static_cast<char>(character);
  }
  return prefix;
}

}  // namespace

// The subset construction.
std::optional<Automaton> Automaton::build(const std::string& pattern) {
  const std::optional<PatternGraph> built = PatternGraph::build(pattern);
  if (!built) return std::nullopt;
  const PatternGraph& graph = *built;
  const bool anchored = !begins_anywhere(graph);
  const bool sees_words = std::ranges::count(graph.nodes, Step::word_edge, &PatternGraph::Node::step) > 0;
  std::vector<State> states(kStart + 1);
  const auto state_after = [&](const Nodes& reached, size_t character, Neighbour kind) -> size_t {
    if (reached[0]) return kFound;
    State after{.before = kind};
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      if (reached[i] && graph.nodes[i].characters[character]) after.nodes.set(graph.nodes[i].next);
    }
    if (anchored && after.nodes.none()) return kMissing;
    const size_t known = std::find(states.begin() + kStart, states.end(), after) - states.begin();
    if (known == states.size()) states.push_back(after);
    return known;
  };

  Automaton automaton;
  for (const Verdict verdict : {kMissing, kFound, kUnknown}) {
    automaton.next_.emplace_back().fill(verdict);
    automaton.at_end_.push_back(verdict);
  }
  for (size_t state = kStart; state < states.size(); ++state) {
    const Nodes at_word = closure(graph, states[state], Neighbour::word);
    const Nodes at_other = closure(graph, states[state], Neighbour::other);
    automaton.at_end_.push_back(closure(graph, states[state], Neighbour::edge)[0] ? kFound : kMissing);
    std::array<uint8_t, 256>& next = automaton.next_.emplace_back();
    for (size_t c = 0; c <= PatternGraph::kOtherCharacter; ++c) {
      next[c] = sees_words && PatternGraph::is_word_character(c) ? state_after(at_word, c, Neighbour::word)
                                                                 : state_after(at_other, c, Neighbour::other);
    }
    if (states.size() > 256) return std::nullopt;
    // The first byte of a UTF-8 sequence stands for the character, and the others change nothing.
    const uint8_t other = graph.others_alike ? next[PatternGraph::kOtherCharacter] : uint8_t{kUnknown};
    std::fill(&next[0x80], &next[0xC0], state);
    std::fill(next.begin() + 0xC0, next.end(), other);
  }
  automaton.prefix_ = literal_prefix(graph);
  return automaton;
}

inline Automaton::Verdict Automaton::finish(size_t state, std::string_view rest) const {
  constexpr size_t kLongRest = 16;
  const auto* next = next_.data();
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(rest[i]); };
  for (size_t i = 0; i < rest.size() && state >= kStart; ++i) {
    // Lookups that leave the state as it is do not wait for each other.
    while (i + kLongRest < rest.size() && next[state][byte(i)] == state) ++i;
    state = next[state][byte(i)];
  }
  return at_end_[state];
}

Automaton::Verdict Automaton::search_one(std::string_view text) const {
  const size_t first = prefix_.empty() ? 0 : find_literal(text, prefix_);
  return first == std::string_view::npos ? kMissing : finish(kStart, text.substr(first));
}

// Each lookup waits for the one before, so several texts advance together as far as the shortest goes.
void Automaton::search(std::span<const std::string_view> texts, Verdict* verdicts) const {
  constexpr size_t kTogether = 6, kLongText = 40;
  const auto* next = next_.data();
  size_t done = 0;
  for (; done + kTogether <= texts.size(); done += kTogether) {
    const std::string_view* group = &texts[done];
    size_t states[kTogether], shortest = SIZE_MAX, read = 0;
    for (size_t i = 0; i < kTogether; ++i) {
      states[i] = kStart;
      shortest = std::min(shortest, group[i].size());
    }
    if (shortest > kLongText) {
      for (size_t i = 0; i < kTogether; ++i) verdicts[done + i] = search_one(group[i]);
      continue;
    }
    while (read < shortest && std::ranges::max(states) >= kStart) {
      for (const size_t pause = std::min(shortest, read + 12); read < pause; ++read) {
#pragma GCC unroll 6
        for (size_t i = 0; i < kTogether; ++i)
          states[i] = next[states[i]][static_cast<uint8_t>(group[i][read])];
      }
    }
#pragma GCC unroll 6
    for (size_t i = 0; i < kTogether; ++i)
      verdicts[done + i] = finish(states[i], {group[i].data() + read, group[i].size() - read});
  }
  for (; done < texts.size(); ++done) verdicts[done] = search_one(texts[done]);
}

}  // namespace condjoin
