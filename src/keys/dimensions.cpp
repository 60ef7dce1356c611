#include "keys/dimensions.hpp"

#include <algorithm>
#include <tuple>

namespace condjoin {
namespace {

Shape shape_of(Op op) {
  switch (op) {
    case Op::ne:
      return Shape::all_but_one;
    case Op::lt:
    case Op::le:
      return Shape::up_to;
    default:
      return Shape::from;
  }
}

}  // namespace

std::vector<Dimension> find_dimensions(std::span<const Comparison> comparisons) {
  std::vector<Dimension> dimensions;
  for (size_t i = 0; i < comparisons.size(); ++i) {
    const Comparison& comparison = comparisons[i];
    if (comparison.only_side || is_group_key(comparison)) continue;
    Dimension own{shape_of(comparison.op), {i}, signature_of(*comparison.subject), comparison.text};
    const auto known = std::ranges::find_if(dimensions, [&](const Dimension& other) {
      return other.signature == own.signature && other.is_range() && own.is_range();
    });
    if (known == dimensions.end()) {
      dimensions.push_back(std::move(own));
      continue;
    }
    if (known->shape != own.shape) known->shape = Shape::between;
    // The two edges of a band share its text.
    if (comparisons[known->comparisons.back()].text != comparison.text) known->text += " and " + own.text;
    known->comparisons.push_back(i);
  }
  // By operand, and an operand's range before its `!=` dimensions. RightKeys relies on that to share axes.
  std::ranges::sort(dimensions, {}, [](const Dimension& dimension) {
    return std::tuple<const std::string&, bool, const std::string&>(dimension.signature,
                                                                    !dimension.is_range(), dimension.text);
  });
  return dimensions;
}

}  // namespace condjoin
