#include "io/lossless_type.hpp"

#include <array>

#include "io/cell_spelling.hpp"
#include "io/text_blocks.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// The Arrow format of each LosslessType::Candidate, which is a position in both of these lists.
constexpr std::array kFormats{"l", "g", "b", "tdD", "tsu:"};

std::vector<TextForm> make_text_forms() {
  std::vector<TextForm> forms;
  forms.reserve(kFormats.size());
  for (const char* format : kFormats) forms.emplace_back(Type::parse(format));
  return forms;
}

// Made at load time: a process that forks while a thread fills a local static would leave its child waiting.
const std::vector<TextForm> kTextForms = make_text_forms();

}  // namespace

TypePtr LosslessType::type() const {
  for (size_t candidate = 0; has_cells_ && candidate < kCandidates; ++candidate) {
    if (candidates_[candidate]) return make_type(kFormats[candidate]);
  }
  return nullptr;
}

void LosslessType::add(const Column& text) {
  if (candidates_.any()) summarize_text(text, *this, *this);
}

void LosslessType::add_cell(std::string_view cell) {
  has_cells_ = true;
  // No other candidate writes an integer back as it is: a float would write 5 as 5.0.
  if (read_plain_integer(cell)) {
    candidates_ &= std::bitset<kCandidates>().set(kInteger);
    return;
  }
  // Neither JSON nor a workbook can hold these as numbers.
  if (cell == "NaN" || cell.ends_with("inf")) candidates_.reset();
  // The text form of a year beyond four digits has a sign, and is not read from cells.
  if (cell.starts_with('+') || cell.starts_with('-')) candidates_.reset(kDate).reset(kTimestamp);
  for (size_t candidate = 0; candidate < kCandidates; ++candidate) {
    std::array<char, TextForm::kMostValueBytes> value;
    if (candidates_[candidate] && !kTextForms[candidate].parse(cell, value.data()))
      candidates_.reset(candidate);
  }
}

void LosslessType::merge(const LosslessType& later) {
  has_cells_ |= later.has_cells_;
  candidates_ &= later.candidates_;
}

}  // namespace condjoin
