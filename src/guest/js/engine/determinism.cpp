#include "guest/js/engine/determinism.h"

#include <sys/time.h>

#include <ctime>

namespace mantlet::guest {
namespace {

std::uint64_t older_state = 0;
std::uint64_t newer_state = 0;

}  // namespace

std::int64_t clock_ms = 0;
std::int64_t (*real_clock_ms)() = nullptr;

void seed_random(std::uint64_t high, std::uint64_t low) {
  older_state = high;
  // The generator never leaves the state of all zeros.
  newer_state = (high | low) == 0 ? 1 : low;
}

double next_random() {
  const std::uint64_t mixed = older_state ^ (older_state << 23);
  older_state = newer_state;
  newer_state = mixed ^ older_state ^ (mixed >> 17) ^ (older_state >> 26);
  return static_cast<double>((older_state + newer_state) >> 11) * 0x1p-53;
}

// The build links the engine to these two in place of the C library's.

extern "C" int mantlet_gettimeofday(timeval* time, void* /*zone*/) {
  const std::int64_t now = real_clock_ms != nullptr ? real_clock_ms() : clock_ms++;
  *time = {.tv_sec = now / 1000, .tv_usec = now % 1000 * 1000};
  return 0;
}

// The engine reads only the offset from UTC.
extern "C" std::tm* mantlet_localtime_r(const std::time_t* /*time*/, std::tm* fields) {
  *fields = {};
  return fields;
}

}  // namespace mantlet::guest
