#pragma once

#include <optional>
#include <string>

#include "cli/command.h"

namespace mantlet::cli {

// `mantlet run FILE.py`. The sandbox is deleted afterwards, unless its code waits for an approval.
ExitCode run_in_one_off_sandbox(const Invocation& invocation, const std::optional<Json>& input);

}  // namespace mantlet::cli
