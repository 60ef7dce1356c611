// Settings of the C library's allocator. They hold for the whole process, so only a program may make them.
#pragma once

namespace condjoin {

// A stream frees each batch's memory and at once needs as much again. By default glibc hands it back to the
// kernel in between, and every page is then faulted in and cleared anew. Other C libraries are left alone.
void keep_freed_memory();

}  // namespace condjoin
