#pragma once

#include <string_view>

namespace mantlet::run {

// The cell with the time of the last restore that turned time back. The store has forgotten which
// runs it admitted between the backup and then.
inline constexpr std::string_view kRestoredAt = "restored-at";

}  // namespace mantlet::run
