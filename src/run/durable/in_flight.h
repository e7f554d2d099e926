#pragma once

#include <string>

#include "mantlet/json.h"
#include "store/store.h"

namespace mantlet::run {

// For an abandoned run that will not be replayed: an `action.outcome_unknown` event for each call
// that has begun and has no answer. `context` says whose run it is.
Json::Array report_calls_in_flight(store::Reader& reader, const std::string& run_id,
                                   const Json& context);

}  // namespace mantlet::run
