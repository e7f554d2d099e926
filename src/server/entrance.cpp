#include "server/entrance.h"

#include <format>

#include "server/routes.h"
#include "server/target.h"

namespace mantlet::server {
namespace {

constexpr std::size_t kUsualConnections = 2048;

}  // namespace

Room claim_room(std::uint32_t requests) {
  // For a request, for one of relief, and for a client that is to be told 429.
  constexpr std::size_t kConnectionsForEach = 3;
  const std::size_t connections =
      claim_connections(std::max(kUsualConnections, kConnectionsForEach * requests));
  const auto possible = static_cast<std::uint32_t>(connections / kConnectionsForEach);
  if (possible < requests) {
    log_line(std::format("warning: The limit on open files leaves room for {} requests at once.",
                         possible));
  }
  return {connections, std::min(requests, possible)};
}

Entrance::Entrance(Listener& listener, Transport transport, DoorRules rules, const House& house)
    : dispatcher(house.router, std::move(rules), house.room.requests, house.journal,
                 house.telemetry, house.peers),
      acceptor(listener, transport, house.room.connections,
               std::bind_front(&Entrance::respond, this)) {}

void Entrance::respond(Exchange& exchange) {
  // A page that was left open must not keep an on-demand server alive.
  std::optional<Activity::Spell> spell;
  if (path_of(exchange.target()) != kEventsPath) spell.emplace(activity);
  dispatcher.respond(exchange);
}

}  // namespace mantlet::server
