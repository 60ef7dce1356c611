#include "expr/geometry.hpp"

#include "expr/arithmetic.hpp"
#include "expr/choice.hpp"
#include "expr/constants.hpp"
#include "expr/real_math.hpp"
#include "expr/typing.hpp"
#include "kernels/trigonometry.hpp"

namespace condjoin::ops {
namespace {

Values shared_length(std::vector<Values> ends, Meaning::Form form) {
  unify(ends);
  const Values last_start = extreme({ends[0], ends[2]}, Op::gt, Missing::spreads);
  const Values first_end = extreme({ends[1], ends[3]}, Op::lt, Missing::spreads);
  const Values length =
      form == Meaning::Form::overlap ? add(first_end, last_start, true) : add(last_start, first_end, true);
  const Values zero = exact_constant(0, length.family == Family::any ? Family::number : length.family);
  return with_meaning(extreme({length, zero}, Op::gt, Missing::spreads), form, std::move(ends));
}

// A node that applies one of the vector kernels, which need a whole block's room.
Values through_kernel(std::string_view name, const Values& values, void (*kernel)(double*, size_t)) {
  Values result = real_shape();
  result.reader = Values::ReadReal([kernel](Inputs in, const RowBlock& block, double* out) {
    const Scratch<RealBlock> room;
    in[0]->read(block, *room);
    kernel(room->values, block.count);
    std::copy_n(room->values, block.count, out);
  });
  return node(std::move(result), name, {values});
}

Values squared_distance(std::vector<Values> coordinates) {
  Values result = real_shape();
  result.reader = Values::ReadReal([](Inputs in, const RowBlock& block, double* out) {
    const Scratch<RealBlock> first, second;
    const size_t dimensions = in.size() / 2;
    std::fill_n(out, block.count, 0);
    for (size_t d = 0; d < dimensions; ++d) {
      in[d]->read(block, *first);
      in[dimensions + d]->read(block, *second);
      const double *a = first->values, *b = second->values;
      for (size_t i = 0; i < block.count; ++i) out[i] += (a[i] - b[i]) * (a[i] - b[i]);
    }
  });
  return node(std::move(result), "squared distance", std::move(coordinates));
}

void append_place(const Values& latitude, const Values& longitude, std::vector<Values>& coordinates) {
  const Values north = to_real(require_number(latitude, "haversine"));
  const Values east = to_real(require_number(longitude, "haversine"));
  const Values from_axis = through_kernel("cos", north, cosines_of_degrees);
  coordinates.push_back(real_product(from_axis, through_kernel("cos", east, cosines_of_degrees)));
  coordinates.push_back(real_product(from_axis, through_kernel("sin", east, sines_of_degrees)));
  coordinates.push_back(through_kernel("sin", north, sines_of_degrees));
}

void metres_of_squared_chords(double* values, size_t count) {
  square_roots(values, count);
  for (size_t i = 0; i < count; ++i) values[i] /= 2;
  arcsines(values, count);
  for (size_t i = 0; i < count; ++i) values[i] *= 2 * kEarthRadiusMetres;
}

}  // namespace

Values overlap(std::vector<Values> ends) { return shared_length(std::move(ends), Meaning::Form::overlap); }
Values gap(std::vector<Values> ends) { return shared_length(std::move(ends), Meaning::Form::gap); }

Values distance(std::vector<Values> coordinates) {
  for (Values& coordinate : coordinates) coordinate = to_real(require_number(coordinate, "distance"));
  return with_meaning(through_kernel("root", squared_distance(coordinates), square_roots),
                      Meaning::Form::distance, coordinates);
}

Values haversine(const std::vector<Values>& degrees) {
  std::vector<Values> coordinates;
  append_place(degrees[0], degrees[1], coordinates);
  append_place(degrees[2], degrees[3], coordinates);
  return with_meaning(through_kernel("arc", squared_distance(coordinates), metres_of_squared_chords),
                      Meaning::Form::arc, coordinates);
}

double metres_of_squared_chord(double squared_chord) {
  // The kernels work on whole vectors.
  double room[64] = {squared_chord};
  metres_of_squared_chords(room, 1);
  return room[0];
}

}  // namespace condjoin::ops
