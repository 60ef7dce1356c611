#include "keys/axis.hpp"

#include "expr/values.hpp"

namespace condjoin {

std::unique_ptr<Axis> Axis::make(const ValuesPtr& values, bool ordered) {
  if (values->domain == Domain::text) return make_text_axis(values, ordered);
  return values->domain == Domain::real ? make_real_axis(values) : make_exact_axis(values);
}

}  // namespace condjoin
