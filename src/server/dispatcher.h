// The path of one request:
//
//   Host and Origin → token → route → role → room → query → body's size → Idempotency-Key → handler

#pragma once

#include "api/replies.h"
#include "server/door.h"
#include "server/router.h"

namespace mantlet::server {

// Safe to share between threads.
class Dispatcher {
 public:
  Dispatcher(const Router& router, DoorRules rules, const gate::Journal& journal)
      : router_(router), door_(std::move(rules), journal), replies_(journal) {}

  // Throws only ClientGone.
  void respond(Exchange& exchange);

 private:
  void admit(Exchange& exchange, const Dialect& dialect, Response& response,
             std::optional<Door::Place>& place);
  void handle_once(const Route& route, std::string_view target, Request& request,
                   Response& response);

  const Router& router_;
  Door door_;
  api::Replies replies_;
};

}  // namespace mantlet::server
