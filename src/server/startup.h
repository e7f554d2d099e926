// What a replica needs before it can serve: an address that the others can reach, and its database.

#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "server/connection.h"
#include "server/listener.h"
#include "server/peers.h"

namespace mantlet::server {

// `advertised`, or else `listening`. Throws std::invalid_argument, which names the remedy.
std::string url_for_replicas(const std::optional<std::string>& advertised,
                             const std::string& listening);

// Greets this replica at its advertised address, so the server must be answering meanwhile.
void warn_if_unreachable(const Peers& peers, const std::stop_token& stop);

// Calls `open` until the database lets it succeed. Meanwhile `/healthz` is answered, so that nobody
// restarts the server for waiting, and all else gets 503. Returns false if `stop` came first, and
// throws what waiting would not mend.
bool await_database(Listener& listener, const Transport& transport,
                    const std::function<void()>& open, const std::stop_token& stop);

}  // namespace mantlet::server
