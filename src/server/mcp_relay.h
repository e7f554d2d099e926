// A legacy client's session is on one replica, and the sandbox of its call may be on another. The
// call then goes there as a modern request, and that replica's questions come back to the session.

#pragma once

#include <functional>

#include "gateway/call.h"
#include "server/peers.h"
#include "server/request.h"

namespace mantlet::server {

// The result of `here`, or the owner's if that throws cluster::Elsewhere. `request` brought
// `message`. Throws mcp::Fault, Error, or what `here` does.
Json answer_anywhere(Peers& peers, const Request& request, const gateway::Call& call,
                     const mcp::Message& message, const std::function<Json()>& here);

}  // namespace mantlet::server
