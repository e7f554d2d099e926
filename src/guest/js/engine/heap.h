// The engine's allocator, which enforces a run's memory limit.

#pragma once

#include <quickjs/quickjs.h>

#include <cstddef>

namespace mantlet::guest::heap {

extern const JSMallocFunctions kAllocator;

// Makes large values cheaper. Call it first of all, since the jail refuses what it asks for.
void tune();

// From now on the engine may allocate `bytes` more than it holds.
void limit_to(JSRuntime* runtime, std::size_t bytes);

// Lends a little beyond the limit, so that running out can be thrown, propagated and reported.
// Without it the engine throws `null` and drops promise jobs. All loans together are bounded.
void lend_headroom();

// If set, it is called when the kernel refuses memory, before the engine hears of that.
extern void (*on_exhaustion)();

}  // namespace mantlet::guest::heap
