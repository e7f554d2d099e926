#pragma once

#include "run/calls.h"

namespace mantlet::run {

// Throws Error unless the request has resolutions, each for a different pending interruption.
Decisions match_resolutions(const Request& request, const Ledger& ledger);

// For a run that was cut off: what its unfinished calls need to go on, and any resolutions.
Decisions decisions_after_crash(const Request& request, const Ledger& ledger);

}  // namespace mantlet::run
