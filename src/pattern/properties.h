#pragma once

#include <string>
#include <string_view>

namespace mantlet::pattern {

enum class Sense { Has, Lacks };

// PCRE2's escape for what ECMAScript writes as \p{expression}. Throws std::invalid_argument.
std::string property_escape(std::string_view expression, Sense sense);

}  // namespace mantlet::pattern
