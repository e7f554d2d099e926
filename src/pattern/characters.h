// The parts of a pattern that match one character, rewritten in PCRE2's syntax.

#pragma once

#include <string>
#include <string_view>

#include "pattern/cursor.h"

namespace mantlet::pattern {

inline constexpr std::string_view kAnyCharacter = R"(\p{Any})";
inline constexpr std::string_view kAnyButLineEnd = R"([^\n\r\x{2028}\x{2029}])";

// Reads a literal, an escape or a class.
std::string read_character(Cursor& source);

}  // namespace mantlet::pattern
