#include "expr/pattern.hpp"

#include <re2/re2.h>

#include <mutex>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "expr/automaton.hpp"

namespace condjoin {
namespace {

class PatternTest final : public CellTest {
 public:
  explicit PatternTest(const std::string& pattern)
      : pattern_(pattern), automaton_(Automaton::build(pattern)) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    std::string_view cells[kMaskRows];
    read_text(column, begin, count, cells);
    // The cells that are still kept move to the front.
    size_t next = 0;
    for (size_t at = 0; at < count; at += 64)
      for_each_bit(mask[at / 64], [&](uint32_t bit) { cells[next++] = cells[at + bit]; });
    Automaton::Verdict verdicts[kMaskRows];
    std::fill_n(verdicts, next, Automaton::kUnknown);
    if (automaton_) automaton_->search({cells, next}, verdicts);
    next = 0;
    std::unique_ptr<RE2> regex;
    narrow_each(count, mask, [&](size_t) {
      const std::string_view cell = cells[next];
      const Automaton::Verdict verdict = verdicts[next++];
      if (verdict != Automaton::kUnknown) return verdict == Automaton::kFound;
      if (!regex) regex = borrow();
      return regex->Match({cell.data(), cell.size()}, 0, cell.size(), RE2::UNANCHORED, nullptr, 0);
    });
    if (!regex) return;
    const std::lock_guard lock(mutex_);
    spare_.push_back(std::move(regex));
  }

 private:
  // Threads that share an RE2 contend for its lock on every cell, so each block borrows its own.
  std::unique_ptr<RE2> borrow() const {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) return std::make_unique<RE2>(pattern_, RE2::Quiet);
    std::unique_ptr<RE2> regex = std::move(spare_.back());
    spare_.pop_back();
    return regex;
  }

  std::string pattern_;

  std::optional<Automaton> automaton_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<RE2>> spare_;
};

}  // namespace

CellTestPtr make_pattern_test(const std::string& pattern) {
  return on_text_form(std::make_shared<PatternTest>(pattern));
}

void check_pattern(const std::string& pattern) {
  const auto refuse = [&](std::string_view why) {
    fail(ErrorKind::value, "regex-bad-pattern", "The pattern {} {}", quote(pattern), why);
  };
  if (pattern.find_first_not_of(" \t\r\n") == std::string::npos)
    refuse("is blank. Write a pattern; \\s matches a space.");
  const RE2 regex(pattern, RE2::Quiet);
  if (!regex.ok()) {
    refuse(fmt::format("is not valid: {}. Use RE2 syntax, which has no look-around or back-references.",
                       regex.error()));
  }
  if (RE2::PartialMatch("", regex))
    refuse("matches the empty string. Make it need a character: + for *, and no empty side of |.");
}

}  // namespace condjoin
