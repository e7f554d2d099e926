#pragma once

#include <cstdint>

#include "server/acceptor.h"
#include "server/activity.h"
#include "server/dispatcher.h"

namespace mantlet::server {

// How much each address takes at once.
struct Room {
  std::size_t connections = 0;
  std::uint32_t requests = 0;
};

// For so many requests, or as many as the limit on open files allows.
Room claim_room(std::uint32_t requests);

// One address's share of the server.
struct Entrance {
  // What all addresses share. `peers` may be null.
  struct House {
    const Router& router;
    const gate::Journal& journal;
    telemetry::Telemetry& telemetry;
    Peers* peers = nullptr;
    Room room;
  };

  Entrance(Listener& listener, Transport transport, DoorRules rules, const House& house);

  void respond(Exchange& exchange);

  Activity activity;
  Dispatcher dispatcher;
  Acceptor acceptor;
};

}  // namespace mantlet::server
