#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"

namespace mantlet::net {

// Takes seconds or a date. It gives at most a day, and 0 for anything else.
base::Milliseconds read_retry_after(std::string_view text, std::int64_t now);

}  // namespace mantlet::net
