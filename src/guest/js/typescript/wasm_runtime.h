// What code from wasm2c needs in order to run: memory, a function table and traps.
//
// It stands in for wabt's runtime, which either reserves gigabytes and handles signals, or clears
// every page that it allocates. Neither suits a jailed process that lives for a millisecond.

#pragma once

#include <expected>
#include <functional>

namespace mantlet::guest {

enum class Trap { OutOfStack, OutOfMemory, Panic };

// Runs `body`, which calls into WebAssembly. A trap unwinds with longjmp, so while WebAssembly is
// running no frame above this one may own a resource. A trapped instance can only be freed.
std::expected<void, Trap> catch_trap(const std::function<void()>& body);

}  // namespace mantlet::guest
