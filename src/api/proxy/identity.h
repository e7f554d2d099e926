// Who is calling through the proxy, and how little of that a request's headers may say.

#pragma once

#include <string>

#include "mantlet/json.h"

namespace mantlet::api::proxy {

// `headers` maps lowercase names to texts. Each function returns part of an action's context.

// What Dvar's `x-dvar-` headers claim. Throws mcp::Fault for one that is malformed.
Json claimed_context(const Json& headers);

// Adds to `context` what it lacks: the protocol's session and trace, Dvar's anonymous caller and a
// task. `salt` sets one proxy's tasks apart from another's.
Json completed_context(Json context, const Json& headers, bool is_modern, const std::string& salt);

}  // namespace mantlet::api::proxy
