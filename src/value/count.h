#pragma once

#include <cstddef>
#include <string_view>

namespace mantlet::value {

// About how many values a JSON text holds, without parsing it. A small one takes many times its
// text once it is parsed.
std::size_t count_values(std::string_view json);

}  // namespace mantlet::value
