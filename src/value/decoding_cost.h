#pragma once

#include "value/graph.h"

namespace mantlet::value {

// Throws std::invalid_argument for a well-formed value that would cost a JavaScript engine far more
// to build than its size suggests.
void check_decoding_cost(const Graph& graph);

}  // namespace mantlet::value
