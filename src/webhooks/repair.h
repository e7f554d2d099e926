#pragma once

#include <cstdint>
#include <vector>

#include "store/store.h"
#include "webhooks/endpoint.h"
#include "webhooks/observers.h"

namespace mantlet::webhooks {

// Starts each endpoint whose record is damaged anew at `cursor`, and logs that. It writes nothing
// if none is. Throws store::Unavailable.
void restart_damaged(store::Store& store, const std::vector<Endpoint>& endpoints,
                     std::int64_t cursor, const Log& log);

}  // namespace mantlet::webhooks
