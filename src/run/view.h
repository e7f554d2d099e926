#pragma once

#include "mantlet/json.h"
#include "run/effects.h"

namespace mantlet::run {

// A run's ending as plain JSON: `status`, and `value`, `error` or `interruptions`.
Json::Object to_view(const Ended::Outcome& outcome);

// The members of that view which hold values, with each value as its run-js-v1 text.
Json::Object to_encoded_view(const Ended::Outcome& outcome);

// Whether an interruption of such a view is an approval or an unknown outcome.
bool is_for_inbox(const Json& interruption);

// The plain JSON of an encoded value, or a text that says why there is none.
Json shown(const std::string& encoded);

}  // namespace mantlet::run
