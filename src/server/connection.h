#pragma once

#include <functional>

#include "server/exchange.h"
#include "server/line.h"
#include "server/patience.h"
#include "server/stream.h"

namespace mantlet::server {

// It may throw ClientGone.
using Responder = std::function<void(Exchange&)>;

struct Transport {
  // Null for plain HTTP.
  const Tls* tls = nullptr;
  Patience patience;
};

// Speaks HTTP/1.1 until the connection ends. It never throws.
void converse(Line& line, const Transport& transport, const Responder& respond);

}  // namespace mantlet::server
