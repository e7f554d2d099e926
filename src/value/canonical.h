// The one spelling of a value from which policies, actions and tools get their hashes. It is
// Dvar's.

#pragma once

#include <string>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::value {

// The English collation order, whatever the host's locale. Only equal texts tie.
bool collates_before(std::string_view a, std::string_view b);

// Bytes that compare as their texts collate. It is the faster way to sort what is not plain ASCII.
std::string collation_key(std::string_view text);

// Compact JSON with integer keys first, and the others in collation order.
std::string canonical_json(const Json& json);

// SHA-256 of `canonical_json`, in hexadecimal.
std::string hash(const Json& json);

}  // namespace mantlet::value
