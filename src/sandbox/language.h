#pragma once

#include <array>
#include <string_view>

namespace mantlet::sandbox {

inline constexpr const char* kPython = "python";
inline constexpr const char* kJavaScript = "javascript";
inline constexpr std::array<std::string_view, 2> kLanguages{kPython, kJavaScript};

}  // namespace mantlet::sandbox
