// Quantities as people type them. Both throw std::invalid_argument, naming `option`.

#pragma once

#include <string_view>

namespace mantlet::cli {

// From "250ms", "10s", "1.5m" or "1h".
double parse_milliseconds(std::string_view option, std::string_view text);

// From "4096", "512KiB", "32MiB" or "1GB".
double parse_bytes(std::string_view option, std::string_view text);

}  // namespace mantlet::cli
