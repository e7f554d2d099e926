#pragma once

#include "server/peers.h"
#include "server/router.h"

namespace mantlet::server {

// How a request of `caller`'s is marked when it is passed on.
Sender sender_for(const api::Caller& caller);

// Relays the request to `owner`, and its reply to the client. Throws what Peers::send does.
void forward(Peers& peers, const cluster::Replica& owner, const Route& route, Exchange& exchange,
             Request& request, Response& response);

}  // namespace mantlet::server
