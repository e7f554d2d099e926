#pragma once

#include "mantlet/runner.h"
#include "run/engine.h"

namespace mantlet::api {

// Throws std::invalid_argument.
run::Request to_request(const RunInput& input, std::shared_ptr<const run::Settings> settings);

// Makes `input` the resume of the stored run with this view, under the limits that it began with.
void aim_at_stored_run(RunInput& input, const Json& view);

// Drives one run on this thread, with the functions and listeners of `input`.
// A request to stop cancels a durable run, unless `hands_over` then says to leave it for a resume.
RunResult run_blocking(run::Engine& engine, run::Request request, const RunInput& input,
                       const std::function<bool()>& hands_over = {});

}  // namespace mantlet::api
