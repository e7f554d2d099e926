#pragma once

#include <string>
#include <string_view>

#include "mantlet/error.h"

namespace mantlet::run {

// An error for a person to read: its message, the line of `source` at fault, and the frames.
std::string error_report(const Error& error, std::string_view file, std::string_view source);

}  // namespace mantlet::run
