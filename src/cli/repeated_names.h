#pragma once

#include <string>

#include "cli/command.h"

namespace mantlet::cli {

// The values of a repeatable option. Throws std::invalid_argument for a list with commas, which
// would otherwise be one name that matches nothing.
Json::Array repeated_names(const Invocation& invocation, const std::string& option);

}  // namespace mantlet::cli
