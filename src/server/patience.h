#pragma once

#include "base/clock.h"

namespace mantlet::server {

// How long a connection waits for its client.
struct Patience {
  // For its next request. Longer than most clients and proxies keep a connection, so that they are
  // the ones to close it.
  base::Milliseconds idle{120'000};
  // For a request's head, for each 16 KiB of its body, and for room to send more of the reply.
  base::Milliseconds stall{30'000};
};

}  // namespace mantlet::server
