// What the gathers of the different layouts share.
#pragma once

#include "kernels/gather.hpp"

namespace condjoin {

std::unique_ptr<Gather> make_text_gather(const Column& source, size_t size, bool padded);
// Null unless the texts all have one length, and are repeated, so that looking at them all costs little.
std::unique_ptr<Gather> make_even_text_gather(const Column& source, size_t size);
std::unique_ptr<Gather> make_nested_gather(const Column& source, size_t size, bool padded);

// Refuses, with `result-too-large`, a part of `column` that does not fit in memory.
void require_memory(size_t bytes, const Column& column);

}  // namespace condjoin
