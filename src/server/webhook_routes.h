#pragma once

#include "server/router.h"
#include "webhooks/service.h"

namespace mantlet::server {

// What it is given must outlive the router.
void add_webhook_routes(Router& router, const gate::Journal& journal, webhooks::Service& service);

}  // namespace mantlet::server
