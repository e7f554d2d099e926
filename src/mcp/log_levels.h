#pragma once

#include <array>
#include <string_view>

namespace mantlet::mcp {

// From the least severe.
inline constexpr std::array<std::string_view, 8> kLogLevels{
    "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"};

}  // namespace mantlet::mcp
