#pragma once

#include "mantlet/json.h"
#include "run/effects.h"

namespace mantlet::run {

// A run's ending as plain JSON: `status`, and `value`, `error` or `interruptions`.
Json::Object to_view(const Ended::Outcome& outcome);

}  // namespace mantlet::run
