// The only clock and the only randomness that a program has. A replay reproduces both.

#pragma once

#include <cstdint>

namespace mantlet::guest {

// Milliseconds since 1970. Each read by the program advances it by one.
extern std::int64_t clock_ms;

// A sandbox is never replayed, so it reads this instead.
extern std::int64_t (*real_clock_ms)();

void seed_random(std::uint64_t high, std::uint64_t low);

// The next number in [0, 1), by xorshift128+.
double next_random();

}  // namespace mantlet::guest
