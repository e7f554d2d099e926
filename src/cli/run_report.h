#pragma once

#include "api/config.h"
#include "cli/command.h"
#include "mantlet/runner.h"

namespace mantlet::cli {

// Starts or resumes a run, prints how it ends, and returns the exit code for that. With no `config`
// there is no tool to call, and so no gate and no store. `file_name` stands in its stack frames.
ExitCode run_and_report(RunInput input, const std::optional<api::Config>& config,
                        const std::string& file_name, const Invocation& invocation);

}  // namespace mantlet::cli
