// A suspended run as JSON: what every codec is given. It is Run SDK's state, plus a member
// `mantlet` when the run has used more. docs/formats.md describes it.

#pragma once

#include "mantlet/json.h"
#include "run/ledger.h"
#include "run/request.h"

namespace mantlet::run {

Json write_state(const Ledger& ledger, const Request& request);

// Parses what an external codec has decoded. Throws Error.
Json parse_state(std::string_view text);

// Trusts nothing in `state`. Throws Error unless it is sound, within the request's limits, and of
// the same source and scope.
Ledger read_state(const Json& state, const Request& request);

// Part of reading a stored run's state. Throws Error unless all that it has called is on offer.
void check_called_tools(const Ledger& ledger, const Request& request);

}  // namespace mantlet::run
