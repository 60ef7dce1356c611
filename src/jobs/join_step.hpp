// What a join's step shares with the sieve that may have read its right side, and with staging.
#pragma once

#include "jobs/key_typing.hpp"
#include "jobs/step.hpp"

namespace condjoin {

// Chooses the types of the keys, and rewrites `join` to name exactly the columns that the typing gives.
std::unique_ptr<KeyTyping> bind_join(const Sources& sources, const Section& section, JoinSpec& join,
                                     const Table& left, const Table& right);
// The same where the right side is not loaded, so that `right` has no rows.
std::unique_ptr<KeyTyping> bind_join_unloaded(const Sources& sources, const Section& section, JoinSpec& join,
                                              const Table& left, const Table& right);

}  // namespace condjoin
