// As much of RFC 3986 as it takes to follow a reference and to put text in an address.

#pragma once

#include <string>
#include <string_view>

namespace mantlet::base {

// Neither has a fragment.
std::string resolve_uri(std::string_view base, std::string_view reference);

// Leaves only letters, digits and `-._~` as they are.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace mantlet::base
