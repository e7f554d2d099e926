#pragma once

#include "mantlet/runner.h"
#include "run/engine.h"

namespace mantlet::api {

// Drives one run to its end on the calling thread.
RunResult run_blocking(run::Engine& engine, run::Request request, const RunInput& input);

}  // namespace mantlet::api
