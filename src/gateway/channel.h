#pragma once

#include <functional>
#include <stop_token>

#include "base/pause.h"
#include "mcp/headers.h"
#include "mcp/message.h"

namespace mantlet::gateway {

struct Call;

// The way back to a client, as its transport offers it.
struct Channel {
  // Safe to call from any thread. It blocks while the client is slow, and never throws.
  std::function<void(const mcp::Message&)> send;
  // Shows proxies that an idle stream is alive. Null if nobody needs showing.
  std::function<void()> keep_alive;
  // Null unless the transport is HTTP.
  mcp::HeaderLookup header;
  // Fires when the client can no longer answer, and wants no more notifications.
  std::stop_token hung_up;
  // Fires when the work is to be given up.
  std::stop_token stop;
  // For a legacy session on a replica, and otherwise null. It gives the result of `here`, or that
  // of the replica to which `here` defers.
  std::function<Json(const Call&, const mcp::Message& request, const std::function<Json()>& here)>
      anywhere;
};

inline void await_stop(const std::stop_token& stop) {
  while (base::pause(std::chrono::hours(1), stop)) {
  }
}

// Fires when either of two tokens does.
class EitherStop {
 public:
  EitherStop(const std::stop_token& first, const std::stop_token& second)
      : on_first_(first, Fire{source_}), on_second_(second, Fire{source_}) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  struct Fire {
    void operator()() { source.request_stop(); }
    std::stop_source source;
  };

  std::stop_source source_;
  std::stop_callback<Fire> on_first_;
  std::stop_callback<Fire> on_second_;
};

}  // namespace mantlet::gateway
