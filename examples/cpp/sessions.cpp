// Joins events to the sessions that they fall in. It prints what expected.txt holds.
#include <condjoin/condjoin.hpp>

#include "integer_tables.hpp"

int main() try {
  IntegerTable events({{"user", {1, 1, 2, 2}}, {"ts", {5, 25, 7, 40}}, {"bytes", {100, 200, 300, 400}}});
  IntegerTable sessions({{"user", {1, 1, 2}}, {"start", {0, 20, 0}}, {"end", {10, 30, 50}}});
  const condjoin::Query during{.on = "l.ts >= r.start and l.ts < r.end", .by = {{"user", "user"}}};

  print(condjoin::join(events.stream(), sessions.stream(), during));

  print(condjoin::aggregate(sessions.stream(), events.stream(), {"user and r.ts between l.start and l.end"},
                            {{"events"}, {"bytes", "sum", "bytes"}}));

  const condjoin::MatchedPairs pairs = condjoin::matches(events.stream(), sessions.stream(), during);
  std::vector<int64_t> left(pairs.size()), right(pairs.size());
  pairs.read(0, left, right);
  for (size_t i = 0; i < left.size(); ++i)
    std::cout << "event " << left[i] << " is in session " << right[i] << '\n';

  IntegerTable wanted({{"id", {2, 3}}});
  print(condjoin::filter_in(events.stream(), "user", wanted.stream()));

  try {
    condjoin::count(events.stream(), sessions.stream(), {"l.ts < r.stop"});
  } catch (const condjoin::Error& error) {
    std::cout << error.code() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
