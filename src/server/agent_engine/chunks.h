// An execution goes in and comes out as a list of chunks.

#pragma once

#include "mantlet/json.h"

namespace mantlet::server::agent_engine {

// From {inputs} to the native {code, files}. Throws std::invalid_argument.
Json cell_of(Json body);

// From a native execution to {outputs}: the result, then its files, then its pictures.
Json outputs_of(Json execution);

}  // namespace mantlet::server::agent_engine
