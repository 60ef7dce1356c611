#include "io/cell_spelling.hpp"

namespace condjoin {

std::optional<CellMoment> read_moment(std::string_view cell, DayOrder order) {
  const std::optional<WrittenMoment> written = WrittenMoment::read(trim_spaces(cell));
  if (!written || written->may_be_code) return {};
  const auto moment = written->resolve(written->is_dotted ? DayOrder::day_first : order, 1969);
  if (!moment) return {};
  return CellMoment{moment->seconds(), moment->local.nanoseconds(), moment->has_time,
                    moment->offset.has_value()};
}

std::optional<int64_t> read_clock(std::string_view cell) {
  const std::optional<Seconds> time = read_time_of_day(trim_spaces(cell));
  if (!time) return {};
  return time->whole * kNanosecondsInSecond + time->nanoseconds();
}

}  // namespace condjoin
