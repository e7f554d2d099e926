#pragma once

#include "cli/command.h"

namespace mantlet::cli {

// A new sandbox's `limits`, from those of --memory, --disk, --cpus and --processes that were given.
Json sandbox_limits_of(const Invocation& invocation);

}  // namespace mantlet::cli
