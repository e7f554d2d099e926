// Quantities as people type them. Each throws std::invalid_argument, naming `option`.

#pragma once

#include <cstdint>
#include <string_view>

namespace mantlet::cli {

// From "250ms", "10s", "1.5m", "1h" or "30d".
double parse_milliseconds(std::string_view option, std::string_view text);

// The same, from 1 ms to about 24 days.
std::uint32_t parse_whole_milliseconds(std::string_view option, std::string_view text);

// The same, rounded up to seconds.
double parse_seconds(std::string_view option, std::string_view text);

// From "4096", "512KiB", "32MiB" or "1GB".
double parse_bytes(std::string_view option, std::string_view text);

// From "1" to "2147483647".
std::uint32_t parse_count(std::string_view option, std::string_view text);

}  // namespace mantlet::cli
