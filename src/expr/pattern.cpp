// Starting a search costs RE2 more than reading a short cell does. So a block's cells are laid out as lines
// and searched together, and a search starts afresh only after a match.
#include "expr/pattern.hpp"

#include <re2/re2.h>

#include <map>
#include <optional>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin {
namespace {

constexpr size_t kMostCachedPatterns = 16;
// Above this mean length, a search for each cell costs less than copying them.
constexpr size_t kLongCellBytes = 128;
// A match among lines costs about two searches of one cell, so lines stop paying where many cells match.
constexpr size_t kLinesPerMatch = 3;
constexpr size_t kMatchesBeforeJudging = 16;

class Pattern {
 public:
  explicit Pattern(const std::string& text) : text_(text), in_cell_(text, RE2::Quiet) {}

  const RE2& regex() const { return in_cell_; }
  bool is_in(std::string_view cell) const {
    return in_cell_.Match({cell.data(), cell.size()}, 0, cell.size(), RE2::UNANCHORED, nullptr, 0);
  }

  // Whether the pattern means the same for a line as for a cell. These forms can tell the two apart.
  bool suits_lines() {
    const auto has = [&](std::string_view part) { return text_.find(part) != std::string::npos; };
    if (has("\\A") || has("\\z") || has("\\C") || has("\n") || (has("(?") && has("-"))) return false;
    if (!in_lines_) {
      RE2::Options options(RE2::Quiet);
      options.set_never_nl(true);
      in_lines_.emplace("(?m)" + text_, options);
      is_literal_ = !text_.empty() && text_.find_first_of("\\.+*?()|[]{}^$") == std::string::npos;
    }
    return in_lines_->ok();
  }

  // The position of the first match at or after `from`, or npos.
  size_t find_in_lines(std::string_view lines, size_t from) const {
    if (is_literal_) {
      const size_t at = find_literal(lines.substr(from), text_);
      return at == std::string_view::npos ? at : from + at;
    }
    re2::StringPiece match;
    const bool found =
        in_lines_->Match({lines.data(), lines.size()}, from, lines.size(), RE2::UNANCHORED, &match, 1);
    return found ? match.data() - lines.data() : std::string_view::npos;
  }

 private:
  std::string text_;
  RE2 in_cell_;
  std::optional<RE2> in_lines_;
  bool is_literal_ = false;
};

// Threads that share an RE2 contend for its lock, so each compiles a pattern once for itself.
Pattern& compiled(const std::string& text) {
  thread_local std::map<std::string, Pattern> patterns;
  if (patterns.size() >= kMostCachedPatterns && !patterns.contains(text)) patterns.clear();
  return patterns.try_emplace(text, text).first->second;
}

// Flags the cells that match, from the first on, and returns how many it has settled.
size_t search_as_lines(Pattern& pattern, std::span<const std::string_view> cells, uint8_t* found) {
  size_t starts[kMaskRows + 1];
  starts[0] = 0;
  for (size_t i = 0; i < cells.size(); ++i) starts[i + 1] = starts[i] + cells[i].size() + 1;
  const size_t size = starts[cells.size()];
  if (cells.empty() || size > kLongCellBytes * cells.size() || !pattern.suits_lines()) return 0;
  Buffer<char> bytes(size);
  for (size_t i = 0; i < cells.size(); ++i) std::ranges::copy(cells[i], &bytes[starts[i]]);
  // The gaps get spaces first, so that one search finds out whether any cell has a line break of its own.
  for (size_t i = 1; i <= cells.size(); ++i) bytes[starts[i] - 1] = ' ';
  if (std::memchr(bytes.data(), '\n', size)) return 0;
  for (size_t i = 1; i <= cells.size(); ++i) bytes[starts[i] - 1] = '\n';

  const std::string_view lines(bytes.data(), size - 1);
  size_t settled = 0;
  for (size_t matches = 0; settled < cells.size(); ++matches) {
    if (matches >= kMatchesBeforeJudging && matches * kLinesPerMatch > settled) return settled;
    const size_t at = pattern.find_in_lines(lines, starts[settled]);
    if (at == std::string_view::npos) break;
    while (starts[settled] <= at) ++settled;
    found[settled - 1] = 1;
  }
  return cells.size();
}

class PatternTest final : public CellTest {
 public:
  explicit PatternTest(std::string pattern) : pattern_(std::move(pattern)) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    std::string_view cells[kMaskRows];
    read_text(column, begin, count, cells);
    keep_matching(pattern_, {cells, count}, mask);
  }

 private:
  std::string pattern_;
};

}  // namespace

void check_pattern_syntax(const std::string& pattern) {
  const RE2& regex = compiled(pattern).regex();
  if (regex.ok()) return;
  fail(ErrorKind::value, "regex-bad-pattern",
       "The pattern {} is not valid: {}. Use RE2 syntax, which has no look-around or back-references.",
       quote(pattern), regex.error());
}

bool matches_empty_text(const std::string& pattern) { return compiled(pattern).is_in(""); }

void keep_matching(const std::string& pattern, std::span<const std::string_view> texts, uint64_t* mask) {
  std::string_view cells[kMaskRows];
  size_t count = 0;
  for (size_t at = 0; at < texts.size(); at += 64)
    for_each_bit(mask[at / 64], [&](uint32_t bit) { cells[count++] = texts[at + bit]; });
  Pattern& searched = compiled(pattern);
  uint8_t found[kMaskRows] = {};
  for (size_t i = search_as_lines(searched, {cells, count}, found); i < count; ++i)
    found[i] = searched.is_in(cells[i]);
  size_t next = 0;
  narrow_each(texts.size(), mask, [&](size_t) { return found[next++] != 0; });
}

CellTestPtr make_pattern_test(const std::string& pattern) { return std::make_shared<PatternTest>(pattern); }

}  // namespace condjoin
