#pragma once

#include <functional>

#include "server/exchange.h"
#include "server/line.h"
#include "server/stream.h"

namespace mantlet::server {

// It may throw ClientGone.
using Responder = std::function<void(Exchange&)>;

// Speaks HTTP/1.1 until the connection ends. `tls` may be null. It never throws.
void converse(Line& line, const Tls* tls, const Responder& respond);

}  // namespace mantlet::server
