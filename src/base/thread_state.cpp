#include "base/thread_state.hpp"

#include <tuple>
#include <utility>

#include "base/machine.hpp"

namespace condjoin {
namespace {

// A forked child must not enter oneTBB, whose locks may be held, so there an arena is never destroyed.
void discard(std::unique_ptr<Arena> arena) {
  if (fork_depth() > 0) std::ignore = arena.release();
}

struct SpareArena {
  std::unique_ptr<Arena> arena;
  ~SpareArena() { discard(std::move(arena)); }
};

thread_local SpareArena spare;

}  // namespace

constinit thread_local ThreadState thread_state;

std::unique_ptr<Arena> borrow_arena(int threads) {
  if (spare.arena && spare.arena->max_concurrency() == threads) return std::move(spare.arena);
  return std::make_unique<Arena>(threads);
}

void return_arena(std::unique_ptr<Arena> arena) { discard(std::exchange(spare.arena, std::move(arena))); }

}  // namespace condjoin
