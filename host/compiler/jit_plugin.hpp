#pragma once

// LLVM is large, so it lies in a library of its own, which is loaded when equations first need it.

#include <cstddef>

// Compiles a module of IR for this processor, and finds so many of its functions. They last as long as the
// process. Returns null, or else a message. One thread calls it at a time.
extern "C" __attribute__((visibility("default"))) const char* weightscape_compile(
    const char* ir, std::size_t size, const char* const* names, void** functions, int count);
