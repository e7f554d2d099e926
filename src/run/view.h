#pragma once

#include "mantlet/json.h"
#include "run/effects.h"

namespace mantlet::run {

// A run's ending as plain JSON: `status`, and `value`, `error` or `interruptions`.
Json::Object to_view(const Ended::Outcome& outcome);

// The members of that view which hold values, with each value as its run-js-v1 text.
Json::Object to_encoded_view(const Ended::Outcome& outcome);

}  // namespace mantlet::run
