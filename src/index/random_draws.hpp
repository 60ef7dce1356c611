// Uniform samples of each left row's matches. They are drawn from the pieces that an index finds, so a run
// of any length costs the same.
#pragma once

#include "index/pick_search.hpp"

namespace condjoin {

// SplitMix64. It is written out because each left row starts a stream of its own, which the standard engines
// are slow to do, and because the standard distributions differ between libraries.
class RandomStream {
 public:
  RandomStream(uint64_t seed, uint64_t left_row) : start_(mixed(mixed(seed + kStep) + left_row * kStep)) {}

  uint64_t at(uint64_t position) const { return mixed(start_ + (position + 1) * kStep); }
  // The next number of the stream, scaled to [0, limit).
  size_t next_below(size_t limit) { return static_cast<size_t>((UInt128{at(drawn_++)} * limit) >> 64); }

 private:
  static constexpr uint64_t kStep = 0x9E37'79B9'7F4A'7C15;

  static uint64_t mixed(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
    return bits ^ (bits >> 31);
  }

  uint64_t start_;
  uint64_t drawn_ = 0;
};

// A draw depends on the order of the index within a group, and on nothing else about it.
std::unique_ptr<PickSearch> make_random_search(std::shared_ptr<const Prober> prober);

// A tree whose order within each group does not depend on how the groups are numbered, which varies with the
// threads and the size of the left table.
std::unique_ptr<RightIndex> make_repeatable_tree(const std::shared_ptr<const RightKeys>& right,
                                                 std::span<const size_t> split_dimensions);

}  // namespace condjoin
