#include "expr/choice.hpp"

#include <fmt/format.h>

#include "expr/cell_test.hpp"
#include "expr/exact_math.hpp"
#include "expr/result_type.hpp"
#include "expr/typing.hpp"

namespace condjoin::ops {
namespace {

// Puts the operands in one family, domain and unit, and gives the shape of a choice among them.
Values shape_of_choice(std::span<Values> operands) {
  unify(operands);
  Family family = Family::any;
  int precision = 0;
  bool all_boolean = true, has_binary = false, may_be_lowest = false, may_be_highest = false;
  for (const Values& operand : operands) {
    if (operand.family != Family::any) family = operand.family;
    precision = std::max(precision, operand.precision);
    all_boolean &= operand.is_boolean() || operand.family == Family::any;
    has_binary |= operand.type->kind == Kind::binary;
    may_be_lowest |= operand.may_be_lowest;
    may_be_highest |= operand.may_be_highest;
  }
  if (operands[0].domain == Domain::real) return real_shape(precision);
  Values shape = text_shape(make_type(has_binary ? "Z" : "U"));
  if (operands[0].domain == Domain::exact) {
    const Rational unit = to_common_unit(operands);
    const bool is_boolean = all_boolean && family != Family::any && !may_be_lowest && !may_be_highest;
    shape = is_boolean ? boolean_shape() : exact_shape(family, result_type(family, unit, operands), unit);
  }
  shape.may_be_lowest = may_be_lowest;
  shape.may_be_highest = may_be_highest;
  return shape;
}

// Gives `shape` the reader for its domain. read(inputs, rows, out) takes any kind of block.
template <class Read>
Values with_reader(Values shape, Read read) {
  if (shape.domain == Domain::exact) shape.reader = Values::ReadExact(read);
  if (shape.domain == Domain::text) shape.reader = Values::ReadText(read);
  if (shape.domain == Domain::real) {
    shape.reader = Values::ReadReal([read](Inputs in, const RowBlock& block, double* out) {
      const Scratch<RealBlock> result;
      read(in, block, *result);
      std::copy_n(result->values, block.count, out);
    });
  }
  return shape;
}

}  // namespace

Values coalesce(std::vector<Values> operands) {
  const auto read = []<class Block>(Inputs in, const RowBlock& block, Block& out) {
    in[0]->read(block, out);
    const Scratch<Block> next;
    uint8_t missing[kBlockRows];
    for (const ValuesPtr& input : in.subspan(1)) {
      flag_missing(out, block.count, missing);
      if (!std::memchr(missing, 1, block.count)) return;
      input->read(block, *next);
      take_flagged(out, *next, block.count, missing);
    }
  };
  Values result = with_reader(shape_of_choice(operands), read);
  return node(std::move(result), "coalesce", std::move(operands));
}

Values choose(const Values& condition, Values if_true, Values otherwise) {
  const auto read = []<class Block>(Inputs in, const RowBlock& block, Block& out) {
    uint64_t is_true[kMaskWords];
    set_rows(block.count, is_true);
    in[0]->test(block, is_true);
    uint8_t flags[kBlockRows];
    for (size_t i = 0; i < block.count; ++i) flags[i] = bit_at(is_true, i);
    const Scratch<Block> chosen;
    in[1]->read(block, *chosen);
    in[2]->read(block, out);
    take_flagged(out, *chosen, block.count, flags);
  };
  std::vector<Values> inputs{require_boolean(condition, "if"), std::move(if_true), std::move(otherwise)};
  Values result = with_reader(shape_of_choice(std::span(inputs).subspan(1)), read);
  return node(std::move(result), "if", std::move(inputs));
}

Values extreme(std::vector<Values> operands, Op better, Missing missing) {
  const auto read = [=]<class Block>(Inputs in, const RowBlock& block, Block& out) {
    in[0]->read(block, out);
    const Scratch<Block> next;
    uint8_t takes[kBlockRows], takes_anyway[kBlockRows];
    for (const ValuesPtr& input : in.subspan(1)) {
      input->read(block, *next);
      flag_holding(*next, better, out, block.count, takes);
      flag_missing(missing == Missing::skipped ? out : *next, block.count, takes_anyway);
      for (size_t i = 0; i < block.count; ++i) takes[i] |= takes_anyway[i];
      take_flagged(out, *next, block.count, takes);
    }
  };
  Values result = with_reader(shape_of_choice(operands), read);
  const std::string name = fmt::format("extreme {} {}", operator_name(better), missing == Missing::skipped);
  return node(std::move(result), name, std::move(operands));
}

}  // namespace condjoin::ops
