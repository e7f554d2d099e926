#pragma once

#include "mantlet/json.h"

namespace mantlet::lockfile {

enum class SchemaChange { Widened, Narrowed, Other };

// Widened: nothing changed but that properties were added, requirements were dropped or
// `additionalProperties: false` was lifted, all at the top level. Narrowed is the reverse.
SchemaChange classify(const Json& before, const Json& after);

}  // namespace mantlet::lockfile
