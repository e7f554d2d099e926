// The path of one request:
//
//   Host and Origin → token → route → role → room → query → body's size → Idempotency-Key → handler

#pragma once

#include "api/replies.h"
#include "server/capacity.h"
#include "server/door.h"
#include "server/observation.h"
#include "server/router.h"

namespace mantlet::server {

// Safe to share between threads.
class Dispatcher {
 public:
  // `max_requests` may be in progress, and as many again that are for relief.
  Dispatcher(const Router& router, DoorRules rules, std::uint32_t max_requests,
             const gate::Journal& journal, telemetry::Telemetry& telemetry)
      : router_(router),
        telemetry_(telemetry),
        door_(std::move(rules), journal),
        work_(max_requests),
        relief_(max_requests),
        replies_(journal) {}

  // Throws only ClientGone.
  void respond(Exchange& exchange);

 private:
  // Returns false if the reply has broken off.
  bool answer(Exchange& exchange, Response& response, std::optional<Capacity::Share>& place);
  void admit(Exchange& exchange, const Dialect& dialect, Response& response,
             std::optional<Capacity::Share>& place, Observation& observation);
  void handle_once(const Route& route, std::string_view target, Request& request,
                   Response& response);

  const Router& router_;
  telemetry::Telemetry& telemetry_;
  Door door_;
  Capacity work_;
  Capacity relief_;
  api::Replies replies_;
};

}  // namespace mantlet::server
