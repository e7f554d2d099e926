#pragma once

#include "run/calls.h"

namespace mantlet::run {

// Throws Error unless the request has resolutions, each for a different pending interruption.
Decisions match_resolutions(const Request& request, const Ledger& ledger);

}  // namespace mantlet::run
