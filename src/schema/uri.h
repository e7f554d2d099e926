// As much of RFC 3986 as it takes to tell whether two identifiers name the same schema.

#pragma once

#include <string>
#include <string_view>

namespace mantlet::schema {

// Neither has a fragment.
std::string resolve_uri(std::string_view base, std::string_view reference);

std::string percent_decoded(std::string_view text);

}  // namespace mantlet::schema
