#include "filter/automaton.hpp"

#include <algorithm>

#include "filter/pattern_graph.hpp"

namespace condjoin {
namespace {

using Step = PatternGraph::Step;
using Nodes = std::bitset<PatternGraph::kMostNodes>;

// Adds `node`, and what follows it without reading a character. `edge` is the anchor that holds here, if any.
void reach(const PatternGraph& graph, size_t node, Nodes& reached, Step edge = Step::fork) {
  if (reached[node]) return;
  reached.set(node);
  const PatternGraph::Node& from = graph.nodes[node];
  if (from.step == Step::fork || from.step == edge) reach(graph, from.next, reached, edge);
  if (from.step == Step::fork) reach(graph, from.other, reached, edge);
}

// Only the nodes that accept, or wait for a character or the end, tell states apart.
Nodes waiting_nodes(const PatternGraph& graph) {
  Nodes waiting;
  for (size_t i = 0; i < graph.nodes.size(); ++i)
    waiting[i] = graph.nodes[i].step != Step::fork && graph.nodes[i].step != Step::text_begin;
  return waiting;
}

// For each character, the nodes that read it.
std::vector<Nodes> readers_of_characters(const PatternGraph& graph) {
  std::vector<Nodes> readers(PatternGraph::kOtherCharacter + 1);
  for (size_t c = 0; c < readers.size(); ++c) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) readers[c][i] = graph.nodes[i].characters[c];
  }
  return readers;
}

}  // namespace

// The subset construction. A match may begin anywhere, so every state also holds the graph's start.
std::optional<Automaton> Automaton::build(const std::string& pattern) {
  const std::optional<PatternGraph> built = PatternGraph::build(pattern);
  if (!built) return std::nullopt;
  const PatternGraph& graph = *built;
  const Nodes waiting = waiting_nodes(graph);
  const std::vector<Nodes> readers = readers_of_characters(graph);
  std::vector<Nodes> states(kStart + 1);
  reach(graph, graph.start, states[kStart], Step::text_begin);
  states[kStart] &= waiting;

  const auto state_after = [&](const Nodes& read) -> size_t {
    Nodes reached;
    reach(graph, graph.start, reached);
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      if (read[i]) reach(graph, graph.nodes[i].next, reached);
    }
    reached &= waiting;
    if (reached[0] || reached.none()) return reached[0] ? kFound : kMissing;
    const size_t known = std::find(states.begin() + kStart, states.end(), reached) - states.begin();
    if (known == states.size()) states.push_back(reached);
    return known;
  };

  Automaton automaton;
  automaton.next_.resize(kStart);
  automaton.at_end_ = {kMissing, kFound, kUnknown};
  for (size_t state = kStart; state < states.size(); ++state) {
    const Nodes nodes = states[state];
    std::array<uint8_t, 256>& next = automaton.next_.emplace_back();
    for (size_t c = 0; c < readers.size(); ++c) {
      const Nodes read = nodes & readers[c];
      next[c] = c > 0 && read == (nodes & readers[c - 1]) ? next[c - 1] : state_after(read);
    }
    if (states.size() > 256) return std::nullopt;
    // The first byte of a UTF-8 sequence stands for the character, and the others change nothing.
    const uint8_t other = graph.others_alike ? next[PatternGraph::kOtherCharacter] : uint8_t{kUnknown};
    std::fill(&next[0x80], &next[0xC0], state);
    std::fill(next.begin() + 0xC0, next.end(), other);
    Nodes at_end;
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      if (nodes[i]) reach(graph, i, at_end, Step::text_end);
    }
    automaton.at_end_.push_back(at_end[0] ? kFound : kMissing);
  }
  return automaton;
}

}  // namespace condjoin
