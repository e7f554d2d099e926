#pragma once

#include "cli/command.h"

namespace mantlet::cli {

// `mantlet policy init`
ExitCode write_starter_policy(const Invocation& invocation);

}  // namespace mantlet::cli
