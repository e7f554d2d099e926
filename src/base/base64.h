#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mantlet::base {

// Standard is padded, and Url is not.
enum class Base64 { Standard, Url };

std::string to_base64(std::string_view bytes, Base64 variant);

// Accepts only the text that to_base64 writes, so that no token has two spellings.
std::optional<std::string> from_base64(std::string_view text, Base64 variant);

}  // namespace mantlet::base
