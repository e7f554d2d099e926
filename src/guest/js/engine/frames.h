// Where the program is. An error's `stack` would tell, but it also holds the names of functions,
// and a program can give one a name that reads as another frame.

#pragma once

#include <optional>
#include <string_view>

#include "guest/js/typescript/position.h"

namespace mantlet::guest {

// Of the innermost frame that was compiled under the name `file`. Call it from a native function.
// It runs no JavaScript.
std::optional<Position> innermost_position_in(std::string_view file);

}  // namespace mantlet::guest
