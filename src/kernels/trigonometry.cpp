#include "kernels/trigonometry.hpp"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/trigonometry.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Highway's functions promise nothing for NaN, so it is passed around them.
template <class Function>
HWY_INLINE void MapLanes(double* values, size_t count, const Function& function) {
  const hn::CappedTag<double, 64> tag;
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto x = hn::LoadU(tag, values + i);
    const auto is_number = hn::Eq(x, x);
    hn::StoreU(hn::IfThenElse(is_number, function(tag, hn::IfThenElseZero(is_number, x)), x), tag,
               values + i);
  }
}

// Whole turns are taken off in degrees, where that is exact. An infinity becomes NaN.
void ToRadians(double* values, size_t count) {
  MapLanes(values, count, [](auto tag, auto degrees) HWY_ATTR {
    const auto turn = hn::Set(tag, 360.0);
    const auto turns = hn::Round(hn::Mul(degrees, hn::Set(tag, 1 / 360.0)));
    const auto rest = hn::Sub(degrees, hn::Mul(turns, turn));
    // Only a number too large to have a meaningful remainder can leave more than a turn.
    return hn::IfThenZeroElse(hn::Gt(hn::Abs(rest), turn),
                              hn::Mul(rest, hn::Set(tag, std::numbers::pi / 180)));
  });
}

void Sines(double* values, size_t count) {
  ToRadians(values, count);
  MapLanes(values, count, [](auto tag, auto x) HWY_ATTR { return hn::Sin(tag, x); });
}

void Cosines(double* values, size_t count) {
  ToRadians(values, count);
  MapLanes(values, count, [](auto tag, auto x) HWY_ATTR { return hn::Cos(tag, x); });
}

void Arcsines(double* values, size_t count) {
  MapLanes(values, count,
           [](auto tag, auto x) HWY_ATTR { return hn::Asin(tag, hn::Min(x, hn::Set(tag, 1.0))); });
}

void SquareRoots(double* values, size_t count) {
  MapLanes(values, count, [](auto, auto x) HWY_ATTR { return hn::Sqrt(x); });
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(Sines);
HWY_EXPORT(Cosines);
HWY_EXPORT(Arcsines);
HWY_EXPORT(SquareRoots);

void sines_of_degrees(double* values, size_t count) { HWY_DYNAMIC_DISPATCH(Sines)(values, count); }
void cosines_of_degrees(double* values, size_t count) { HWY_DYNAMIC_DISPATCH(Cosines)(values, count); }
void arcsines(double* values, size_t count) { HWY_DYNAMIC_DISPATCH(Arcsines)(values, count); }
void square_roots(double* values, size_t count) { HWY_DYNAMIC_DISPATCH(SquareRoots)(values, count); }

}  // namespace condjoin
#endif
