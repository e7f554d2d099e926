// The client on whose behalf a request is made, as a server can reach it meanwhile. It is the same
// whichever revision either of them speaks. One with nothing set, as a program has, cannot be
// reached.

#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "mantlet/json.h"

namespace mantlet::mcp {

// Its functions may block, so a thread that serves other requests too must not call them.
struct Peer {
  // Equal for all requests of one client.
  std::string id;
  Json capabilities = Json::Object{};
  // The least level that `on_log` wants.
  std::string log_level;

  // Each takes a notification's params, and is null if the client does not want those.
  std::function<void(Json params)> on_progress;
  std::function<void(Json params)> on_log;

  // Takes {KEY: {method, params}} for elicitation, sampling and roots, and returns {KEY: result},
  // from which a client may have left some out. Throws Fault, also when `stop` fires.
  std::function<Json(Json requests, const std::stop_token& stop)> ask;
};

}  // namespace mantlet::mcp
