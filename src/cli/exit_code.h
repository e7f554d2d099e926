#pragma once

#include "mantlet/json.h"

namespace mantlet::cli {

// Bad usage is thrown as std::invalid_argument, and `main` turns it into BadUsage.
enum class ExitCode { Done = 0, Failed = 1, BadUsage = 2, Waiting = 3, Denied = 4 };

// Takes a run or an execution.
ExitCode exit_code_of(const Json& ending);

}  // namespace mantlet::cli
