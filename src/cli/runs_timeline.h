#pragma once

#include "cli/command.h"

namespace mantlet::cli {

// `mantlet runs timeline ID`.
ExitCode show_timeline(const Invocation& invocation);

}  // namespace mantlet::cli
