#pragma once

#include "mantlet/json.h"

namespace mantlet::lockfile {

// The `tool` of an action: its name, annotations, hashes and capabilities. `entry` describes the
// tool as it is now, and `locked`, which may be null, as it was reviewed.
Json facts_of(const Json& entry, const Json* locked);

}  // namespace mantlet::lockfile
