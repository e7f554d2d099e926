#pragma once

#include <string_view>

namespace mantlet::base {

// Whether they differ only by case and in one short stretch, as after a slip of the fingers.
bool is_close(std::string_view a, std::string_view b);

}  // namespace mantlet::base
