#pragma once

#include <stop_token>

#include "gateway/gateway.h"

namespace mantlet::gateway {

// Serves one client on standard input and output, until its input ends or `stop` fires. `context`
// is the configuration's.
void serve_stdio(Gateway& gateway, const Json& context, bool is_in_code_mode,
                 const std::stop_token& stop);

}  // namespace mantlet::gateway
