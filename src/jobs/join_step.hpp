// What a join's step shares with the sieve that may have read its right side.
#pragma once

#include "jobs/key_typing.hpp"
#include "jobs/step.hpp"

namespace condjoin {

// Chooses the types of the keys, and rewrites `join` to name exactly the columns that the typing gives.
std::unique_ptr<KeyTyping> bind_join(const Sources& sources, const Section& section, JoinSpec& join,
                                     const Table& left, const Table& right);

// Whether the section's first join should hold its left side, and stream its right through a sieve.
bool prefers_sieve(const Section& section, Storage& storage);
// Gathers those rows of that right side which can reach the result for the whole `left` side, in their order.
// The join of those gives the same rows in the same order as the join of all.
StepPtr make_sieve_step(Sources& sources, const Section& section, const Table& left, Table& into);

}  // namespace condjoin
