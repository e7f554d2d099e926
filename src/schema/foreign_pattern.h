#pragma once

#include <string_view>

#include "pattern/pattern.h"

namespace mantlet::schema {

// Generators copy a pattern as its author wrote it: Pydantic for Python or Rust, and Zod for
// JavaScript without the u flag. So one that is not valid ECMAScript is respelled, where its
// meaning is plain. Throws std::invalid_argument.
pattern::Pattern read_pattern(std::string_view source);

}  // namespace mantlet::schema
