#include "io/lossless_type.hpp"

#include <array>

#include "io/cell_spelling.hpp"
#include "io/text_blocks.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// By candidate.
constexpr std::array kFormats{"l", "g", "b", "tdD", "tsu:"};

const std::vector<TextForm>& text_forms() {
  static const std::vector<TextForm> forms = [] {
    std::vector<TextForm> made;
    made.reserve(kFormats.size());
    for (const char* format : kFormats) made.emplace_back(Type::parse(format));
    return made;
  }();
  return forms;
}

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
    if (candidates_[candidate] && !text_forms()[candidate].parse(cell, value.data()))
      candidates_.reset(candidate);
  }
}

void LosslessType::merge(const LosslessType& later) {
  has_cells_ |= later.has_cells_;
  candidates_ &= later.candidates_;
}

}  // namespace condjoin
