// Checks on values from a worker or a token. Both throw std::invalid_argument.

#pragma once

#include <string_view>

#include "mantlet/limits.h"
#include "wire/messages.h"

namespace mantlet::run {

void check_arguments(wire::CallKind kind, std::string_view arguments, const Limits& limits);

void check_value(std::string_view encoded, std::uint32_t max_bytes);

}  // namespace mantlet::run
