// Starting a search costs RE2 more than reading a short cell does. So patterns in the everyday part of its
// syntax also become a table with one lookup a byte. RE2 checks every pattern, says which characters each
// class holds, and searches whatever the table cannot.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace condjoin {

class Automaton {
 public:
  // These are also the first three states, which no byte leaves.
  enum Verdict : uint8_t { kMissing, kFound, kUnknown };

  // Nothing if the pattern, which check_pattern accepts, uses other syntax or needs too many states.
  static std::optional<Automaton> build(const std::string& pattern);

  void search(std::span<const std::string_view> texts, Verdict* verdicts) const;

 private:
  Verdict search_one(std::string_view text) const;
  Verdict finish(size_t state, std::string_view rest) const;

  static constexpr uint8_t kStart = 3;

  std::vector<std::array<uint8_t, 256>> next_;
  std::vector<Verdict> at_end_;
  std::string prefix_;  // of every match
};

}  // namespace condjoin
