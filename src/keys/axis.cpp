#include "keys/axis.hpp"

#include "expr/values.hpp"

#include "keys/key_kernels.hpp"

namespace condjoin {

void Locator::find_edges(size_t begin, size_t count, Op op, uint64_t* out) const {
  Places places;
  locate(begin, count, places);
  edges_of_places(places, op, count, out);
}

std::unique_ptr<Axis> Axis::make(const ValuesPtr& values, bool ordered) {
  if (values->domain == Domain::text) return make_text_axis(values, ordered);
  return values->domain == Domain::real ? make_real_axis(values) : make_exact_axis(values);
}

}  // namespace condjoin
