// Limits by the names that users write, such as `timeoutMs`. Each throws std::invalid_argument.

#pragma once

#include <cstdint>
#include <string_view>

#include "mantlet/json.h"
#include "mantlet/limits.h"

namespace mantlet::run {

// The calls beyond these wait for their turn, unless `maxInFlightBridgeRequests` is set.
inline constexpr std::uint32_t kDefaultMaxInFlight = 32;

void set_limit(Limits& limits, std::string_view name, double value);

// Those that are set, as `set_limit` takes them.
Json to_json(const Limits& limits);

void check_limits(const Limits& limits);

// `value`, if it is an integer from 1 to 2147483647.
std::uint32_t positive_integer(std::string_view name, double value);

}  // namespace mantlet::run
